// Bursts CPU_MS SPINNERS BURST:WAIT...: for each pair, a thread of that name waits for about WAIT ms
// and then works for BURST ms, nearly all of it in four equal parts. Prints each thread's CPU time.
// With BURST:WAIT:early it works only soon after the kernel's ticks, as a busy machine can make it do.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Bursts
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    static ulong sink;

    [DllImport("libc")] static extern int usleep(uint microseconds);
    [DllImport("libc")] static extern unsafe int clock_gettime(int clock, long* time);
    [DllImport("libc")] static extern unsafe int clock_getres(int clock, long* time);

    const int Monotonic = 1, ThreadCpu = 3, Coarse = 6;

    static unsafe long Ns(int clock, bool resolution = false)
    {
        long* time = stackalloc long[2];
        _ = resolution ? clock_getres(clock, time) : clock_gettime(clock, time);
        return time[0] * 1_000_000_000 + time[1];
    }

    static long CpuNs() => Ns(ThreadCpu);

    static void AvoidTick()
    {
        long tick = Ns(Coarse, resolution: true), phase = Ns(Monotonic) % tick;
        if (phase > tick / 2)
            usleep((uint)((tick - phase) / 1000 + 100));
    }

    // It counts rather than reads a CPU clock, since doing that lets the kernel switch threads.
    [MethodImpl(Kept)]
    static ulong Work(long steps)
    {
        ulong x = 1;
        for (long i = 0; i < steps; i++) x = x * 6364136223846793005 + 1;
        return x;
    }

    [MethodImpl(Kept)] static void First(long steps) => sink += Work(steps);
    [MethodImpl(Kept)] static void Second(long steps) => sink += Work(steps);
    [MethodImpl(Kept)] static void Third(long steps) => sink += Work(steps);
    [MethodImpl(Kept)] static void Fourth(long steps) => sink += Work(steps);

    static void Run(string name, double cpuMs, double stepsPerMs)
    {
        double[] ms = name.Split(':')[..2].Select(double.Parse).ToArray();
        // Interrupts and late timers crowd into the moment after a wait, so work done then is not
        // equal to the same work later, even to a bare perf event. That moment is in no part.
        const double AfterWaitMs = 0.04;
        long steps = (long)((ms[0] - AfterWaitMs) / 4 * stepsPerMs);
        bool avoidsTicks = name.EndsWith(":early", StringComparison.Ordinal);
        var random = new Random(1);
        for (int i = 0; i < cpuMs / ms[0]; i++)
        {
            usleep((uint)(ms[1] * 1000 * (0.5 + random.NextDouble())));
            if (avoidsTicks)
                AvoidTick();
            sink += Work((long)(AfterWaitMs * stepsPerMs));
            First(steps);
            Second(steps);
            Third(steps);
            Fourth(steps);
        }
        Console.WriteLine($"{name} {CpuNs()}");
    }

    static void Main(string[] args)
    {
        const long Trial = 30_000_000;
        long before = CpuNs();
        sink += Work(Trial);
        double stepsPerMs = Trial * 1e6 / (CpuNs() - before);
        for (int i = 0; i < int.Parse(args[1]); i++)
            new Thread(() => sink += Work(long.MaxValue)) { IsBackground = true }.Start();
        foreach (string name in args[2..])
            new Thread(() => Run(name, double.Parse(args[0]), stepsPerMs)) { Name = name }.Start();
    }
}
