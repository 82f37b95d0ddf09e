using System.Diagnostics;
using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>Spends CPU in ways that samplers get wrong, and prints the true cost of each as JSON.</summary>
static unsafe class Mix
{
    const int BufferSize = 1 << 18;
    static readonly byte[] From = GC.AllocateArray<byte>(BufferSize, pinned: true);
    static readonly byte[] To = GC.AllocateArray<byte>(BufferSize, pinned: true);
    static readonly int Zeros = Native.open("/dev/zero", 0);
    static object? kept;

    [MethodImpl(Kept)]
    static long Leaf(long x) => x * 31 + (x >> 7);

    [MethodImpl(Kept)]
    static void CallsLeaf()
    {
        long x = Sink;
        for (int i = 0; i < 20_000_000; i++) x = Leaf(x);
        Sink = x;
    }

    [MethodImpl(Kept)]
    static void Loop()
    {
        long x = Sink;
        for (int i = 0; i < 30_000_000; i++) x = x * 31 + i;
        Sink = x;
    }

    [MethodImpl(Kept)]
    static void Copies()
    {
        fixed (byte* from = From, to = To)
        {
            for (int i = 0; i < 4_000; i++) Native.memcpy(to, from, BufferSize);
        }
    }

    [MethodImpl(Kept)]
    static void ReadsClock()
    {
        for (int i = 0; i < 700_000; i++) Sink += Stopwatch.GetTimestamp();
    }

    [MethodImpl(Kept)]
    static void Allocates()
    {
        for (int i = 0; i < 2_000_000; i++) kept = new byte[40];
    }

    [MethodImpl(Kept)]
    static void CallsKernel()
    {
        fixed (byte* to = To)
        {
            for (int i = 0; i < 20_000; i++) Native.read(Zeros, to, 1 << 16);
        }
    }

    [MethodImpl(Kept)]
    static void Sleeps()
    {
        Thread.Sleep(20);
        Sink++;
    }

    [MethodImpl(Kept)]
    public static void Run(int rounds)
    {
        Action[] parts = [CallsLeaf, Loop, Copies, ReadsClock, Allocates, CallsKernel, Sleeps];
        var costs = new long[parts.Length];
        long started = Stopwatch.GetTimestamp();
        for (int round = 0; round < rounds; round++)
        {
            for (int i = 0; i < parts.Length; i++)
            {
                long before = Native.thread_cpu_ns();
                parts[i]();
                costs[i] += Native.thread_cpu_ns() - before;
            }
        }
        TimeSpan elapsed = Stopwatch.GetElapsedTime(started);
        string members = string.Join(",", parts.Select((part, i) => $"\"{part.Method.Name}\":{costs[i]}"));
        Print(elapsed, members);
    }

    static void Print(TimeSpan elapsed, string parts)
    {
        string peak = File.ReadLines("/proc/self/status").First(line => line.StartsWith("VmHWM"));
        Console.WriteLine($"{{\"parts\":{{{parts}}},\"seconds\":{elapsed.TotalSeconds},\"peak_kb\":{peak[6..^2].Trim()}}}");
    }

    [MethodImpl(Kept)]
    static void LoopBelow(int depth)
    {
        if (depth > 0) LoopBelow(depth - 1);
        else for (int i = 0; i < 80; i++) Loop();
        Sink++;
    }

    /// <summary>Fixed work under 30 frames, steady enough to show a slow-down of less than 1%.</summary>
    public static void Steady(int busyThreads, int idleThreads)
    {
        StartIdleThreads(idleThreads);
        long started = Stopwatch.GetTimestamp();
        Enumerable.Range(0, busyThreads).Select(_ => Start(() => LoopBelow(30))).ToList().ForEach(thread => thread.Join());
        Print(Stopwatch.GetElapsedTime(started), "");
    }
}
