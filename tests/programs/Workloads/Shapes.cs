using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>Every kind of machine frame, each tiny, so that samples fall in prologues and epilogues.</summary>
static unsafe class Shapes
{
    const int Calls = 100_000;

    [MethodImpl(Kept)]
    public static void Recurse(int depth, int ms)
    {
        if (depth > 1) Recurse(depth - 1, ms);
        else Spin(ms);
        Sink++;
    }

    [MethodImpl(Kept)] static long Frameless(long x) => x + 1;
    [MethodImpl(Kept)] static long OneCall(long x) => Frameless(x) + 1;
    [MethodImpl(Kept)] static long TailCall(long x) => Frameless(x + 1);

    [MethodImpl(Kept)]
    static long SavesRegisters(long a, long b, long c, long d, long e) =>
        Frameless(a) * a + b * Frameless(b) + c * d + e;

    [MethodImpl(Kept)]
    static long StackAllocates(int size)
    {
        byte* bytes = stackalloc byte[size];
        bytes[size - 1] = 1;
        return Frameless(bytes[0]) + 1;
    }

    struct Large
    {
        public fixed long Values[3000];
    }

    [MethodImpl(Kept), SkipLocalsInit]
    static long LargeFrame(long x)
    {
        Large large;
        large.Values[x & 1023] = x;
        return Frameless(large.Values[x & 1023]) + 1;
    }

    [MethodImpl(Kept)]
    static long Switches(long x) => (x & 7) switch
    {
        0 => Frameless(x) + 1,
        1 => Frameless(x) + 3,
        2 => x * 5,
        3 => x * 7,
        4 => x >> 1,
        5 => Frameless(x) * 11,
        _ => x,
    };

    [MethodImpl(Kept)]
    static long Finally(long x)
    {
        try
        {
            return Frameless(x);
        }
        finally
        {
            Sink += OneCall(x);
        }
    }

    interface IShape { long Area(); }
    class Square : IShape { [MethodImpl(Kept)] public long Area() => 1; }
    class Circle : IShape { [MethodImpl(Kept)] public long Area() => 2; }
    class Oval : IShape { [MethodImpl(Kept)] public long Area() => 3; }
    static readonly IShape[] All = [new Square(), new Circle(), new Oval()];

    [MethodImpl(Kept)]
    static long Dispatches(long x) => All[x % 3].Area() + 1;

    [UnmanagedCallersOnly]
    static void CalledFromNative() => Sink += OneCall(Sink);

    [MethodImpl(Kept)]
    static long CallsThroughNative()
    {
        Native.native_call_back(&CalledFromNative);
        return 1;
    }

    [MethodImpl(Kept)]
    static void CallsAll()
    {
        for (long i = 0; i < Calls; i++)
        {
            Sink += Frameless(i) + OneCall(i) + TailCall(i) + SavesRegisters(i, i, i, i, i) + StackAllocates(32)
                + LargeFrame(i) + Switches(i) + Finally(i) + Dispatches(i) + CallsThroughNative();
        }
    }

    [MethodImpl(Kept)]
    static void Throws() => throw new InvalidOperationException();

    [MethodImpl(Kept)]
    static void Catches()
    {
        try
        {
            Throws();
        }
        catch (InvalidOperationException) when (OneCall(Sink) != 0)
        {
            Spin(0.02);
        }
    }

    [MethodImpl(Kept)]
    public static void Run(int ms)
    {
        Repeat(ms, CallsAll);
        Repeat(ms / 4, Catches);
        Sink++;
    }
}
