using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>Known splits of CPU time between methods and threads.</summary>
static class Shares
{
    static object? kept;

    [MethodImpl(Kept)]
    static void First(double ms)
    {
        Spin(ms);
        Sink++;
    }

    [MethodImpl(Kept)]
    static void Second(double ms)
    {
        Spin(ms);
        Sink++;
    }

    /// <summary>A 40/60 split in a cycle of exactly 20 ms of CPU time: two default periods.</summary>
    public static void Lockstep(int cycles)
    {
        long start = Native.thread_cpu_ns();
        double Until(long ms) => ms - (Native.thread_cpu_ns() - start) / 1e6;
        for (int i = 0; i < cycles; i++)
        {
            First(Until(i * 20 + 8));
            Second(Until(i * 20 + 20));
        }
    }

    /// <summary>One thread, a pause, then another, with the pause's middle printed as Unix time.</summary>
    public static void Phases(int ms)
    {
        Start(() => First(ms), "early worker with a long name").Join();
        Thread.Sleep(500);
        Console.WriteLine(DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() / 1000.0);
        Thread.Sleep(500);
        Start(() => Second(ms), "late worker").Join();
    }

    public static void OneSpinnerAmongWaiters(int ms)
    {
        StartIdleThreads(50);
        Start(() => First(ms), "spinner").Join();
    }

    /// <summary>Runs them one after another, and prints the time that they spent in First.</summary>
    public static void ShortThreads(int count, int ms)
    {
        var random = new Random(1);
        long spent = 0;
        void Live()
        {
            long start = Native.thread_cpu_ns();
            First(ms * (0.75 + random.NextDouble() / 2));
            spent += Native.thread_cpu_ns() - start;
        }
        for (int i = 0; i < count; i++) Start(Live).Join();
        Console.WriteLine($"{{\"spent_ns\":{spent}}}");
    }

    [MethodImpl(Kept)]
    static void CallsNative(int ms)
    {
        Native.mangled_spin(ms);
        Sink++;
    }

    public static void GcAndNative(int ms)
    {
        var live = new object[1_000_000];
        Repeat(ms, () =>
        {
            for (int i = 0; i < 100_000; i++) live[Random.Shared.Next(live.Length)] = new byte[64];
        });
        for (int i = 0; i < 5; i++) GC.Collect();
        kept = live;
        CallsNative(ms);
        Native.native_thread(ms, 0);
    }
}
