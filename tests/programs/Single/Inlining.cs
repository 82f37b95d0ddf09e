using System;
using System.Runtime.CompilerServices;
using System.Threading;

/// <summary>Two methods that are inlined into one caller, and do the same work three to one.</summary>
static class Inlining
{
    const MethodImplOptions Inlined =
#if KEPT
        MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
#else
        MethodImplOptions.AggressiveInlining;
#endif
    static long sink;

    [MethodImpl(Inlined)]
    static long Mix(long x, int rounds)
    {
        for (int i = 0; i < rounds; i++) x = (x * 31 + i) ^ (x >> 7); // mixes
        return x;
    }

    [MethodImpl(Inlined)]
    static long Heavy(long x) => Mix(x, 3000) + 1; // heavy calls

    [MethodImpl(Inlined)]
    static long Light(long x) => Mix(x, 1000) + 2;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long NeverInlined(long x) => x + 1;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Caller()
    {
        long x = sink;
        for (int i = 0; i < 100; i++)
        {
            x = NeverInlined(Heavy(x)); // calls heavy
            x = NeverInlined(Light(x)); // calls light
        }
        sink = x;
    }

    static void Main(string[] arguments)
    {
        if (arguments.Length > 0)
        {
            for (int i = 0; i < int.Parse(arguments[0]); i++) Caller();
            return;
        }
        new Thread(() => { while (true) Caller(); }) { IsBackground = true }.Start();
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }
}
