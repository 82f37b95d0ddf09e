using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

static class Lines
{
    [MethodImpl(Kept)]
    static long TwoLoops(int count)
    {
        long x = Sink;
        for (int i = 0; i < count * 4; i++) x = x * 31 + i; // 80%
        for (int i = 0; i < count; i++) x = x * 31 + i; // 20%
        return x;
    }

    /// <summary>One long call, which is replaced on the stack, then enough short ones to reach the top tier.</summary>
    public static void Run(int ms)
    {
        Sink += TwoLoops(50_000_000);
        Repeat(ms, () => Sink += TwoLoops(200_000));
    }

    static long Small(long x) => x * 31 + (x >> 7);

    [MethodImpl(Kept)]
    static long KeptOut(long x) => x + 1;

    [MethodImpl(Kept)]
    static long CallsBoth(int count)
    {
        long x = Sink;
        for (int i = 0; i < count; i++) x = KeptOut(Small(Small(Small(x)))); // calls both
        return x;
    }

    public static void RunCalls(int ms) => Repeat(ms, () => Sink += CallsBoth(200_000));
}
