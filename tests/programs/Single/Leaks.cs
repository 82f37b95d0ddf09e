// Keeps and wastes memory in the pattern that its argument names.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

static class Leaks
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static readonly List<object> kept = new(8000);
    static object? last;

    // It keeps a megabyte.
    [MethodImpl(Apart)]
    static void Leak()
    {
        for (int i = 0; i < 50; i++) kept.Add(new byte[20_000]);
    }

    [MethodImpl(Apart)]
    static void Waste()
    {
        for (int i = 0; i < 20; i++) last = new char[10_000];
    }

    // However long the start took, the rest of the run takes longer.
    static void GoOn(Action step)
    {
        TimeSpan soFar = DateTime.Now - Process.GetCurrentProcess().StartTime;
        for (int i = 0; i < 60; i++)
        {
            step();
            Thread.Sleep(soFar / 20);
        }
    }

    static void Both()
    {
        Leak();
        Waste();
    }

    static void WasteAndCollect()
    {
        Waste();
        GC.Collect(0);
    }

    static void Phase(Func<object> make, int megabytes)
    {
        for (int i = 0; i < 50 * megabytes; i++) kept.Add(make());
        GC.Collect();
        Thread.Sleep(20);
    }

    [MethodImpl(Apart)] static object Read() => new byte[20_000];
    [MethodImpl(Apart)] static object Parse() => new short[10_000];
    [MethodImpl(Apart)] static object Bind() => new int[5_000];
    [MethodImpl(Apart)] static object Check() => new uint[5_000];
    [MethodImpl(Apart)] static object Lower() => new long[2_500];
    [MethodImpl(Apart)] static object Tune() => new ulong[2_500];
    [MethodImpl(Apart)] static object Place() => new double[2_500];
    [MethodImpl(Apart)] static object Emit() => new float[5_000];

    static void Main(string[] arguments)
    {
        if (arguments[0] == "job")
        {
            Func<object>[] phases = [Read, Parse, Bind, Check, Lower, Tune, Place, Emit];
            for (int i = 0; i < 32; i++) Phase(phases[i % phases.Length], i % 3 == 0 ? 7 : 1);
            return;
        }
        for (int i = 0; i < 15; i++) Both();
        if (arguments[0] != "never-collects") GC.Collect();
        GoOn(arguments[0] == "fills-a-cache" ? WasteAndCollect : Both);
    }
}
