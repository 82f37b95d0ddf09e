using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>Programs to attach to. Each prints "ready", and ends when standard input closes.</summary>
static class Running
{
    public static void UntilClosed()
    {
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }

    /// <summary>Does the work at each line of input, and prints "done" after it.</summary>
    public static void OnCue(Action work)
    {
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            work();
            Console.WriteLine("done");
        }
    }

    public static void Forever(Action work)
    {
        work();
        Start(() => Repeat(1_000_000, work), "busy");
        UntilClosed();
    }

    /// <summary>Runs a dynamic method that was compiled before anyone was watching.</summary>
    public static void OldDynamicMethod()
    {
        var method = new DynamicMethod("OldDynamic", typeof(int), []);
        Names.EmitCallToBusy(method.GetILGenerator());
        var call = method.CreateDelegate<Func<int>>();
        Names.SetTime(2);
        Forever(() => Sink += call());
    }

    [MethodImpl(Kept)]
    static void TakeBoth(object first, object second, Barrier barrier)
    {
        lock (first)
        {
            barrier.SignalAndWait();
            lock (second) // deadlocks
            {
                Sink++;
            }
        }
    }

    public static void Deadlock()
    {
        object left = new(), right = new();
        var barrier = new Barrier(2);
        Start(() => TakeBoth(left, right, barrier), "left");
        Start(() => TakeBoth(right, left, barrier), "right");
        StartIdleThreads(50);
        Start(() => Spin(1_000_000), "spinner");
        Thread.Sleep(500);
        UntilClosed();
    }

    [MethodImpl(Kept)]
    static void Polls(int ms) => Console.WriteLine($"poll {Native.wait_in_poll(ms)}");

    [MethodImpl(Kept)]
    static void Receives(int ms) => Console.WriteLine($"recv {Native.wait_in_recv(ms)}");

    /// <summary>Native calls that a signal would cut short. Prints how many milliseconds each took.</summary>
    public static void NativeWaits(int ms)
    {
        Start(() => Polls(ms), "poller").Join();
        Start(() => Receives(ms), "receiver").Join();
    }

    [MethodImpl(Kept)]
    static void Naps()
    {
        Thread.Sleep(30);
        Sink++;
    }

    /// <summary>Prints the milliseconds that it spent working and asleep, and the work's CPU time.</summary>
    public static void WorkAndSleep(int rounds)
    {
        var working = new System.Diagnostics.Stopwatch();
        var total = System.Diagnostics.Stopwatch.StartNew();
        long cpu = 0;
        for (int i = 0; i < rounds; i++)
        {
            working.Start();
            cpu -= Native.thread_cpu_ns();
            Spin(10);
            cpu += Native.thread_cpu_ns();
            working.Stop();
            Naps();
        }
        long worked = working.ElapsedMilliseconds;
        Console.WriteLine($"{worked} {total.ElapsedMilliseconds - worked} {cpu / 1_000_000}");
    }

    /// <summary>Keeps 100 MB alive through three full collections.</summary>
    public static void Collects()
    {
        var live = new byte[100 << 20];
        for (int i = 0; i < 3; i++) GC.Collect();
        GC.KeepAlive(live);
    }
}
