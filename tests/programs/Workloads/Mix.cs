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

    // A part of this size takes about 30 ms.
    const int LargeSize = 1000;

    [MethodImpl(Kept)]
    static long Leaf(long x) => x * 31 + (x >> 7);

    [MethodImpl(Kept)]
    static void CallsLeaf(int size)
    {
        long x = Sink;
        for (int i = 0; i < 20_000 * size; i++) x = Leaf(x);
        Sink = x;
    }

    [MethodImpl(Kept)]
    static void Loop(int size)
    {
        long x = Sink;
        for (int i = 0; i < 30_000 * size; i++) x = x * 31 + i;
        Sink = x;
    }

    [MethodImpl(Kept)]
    static void Copies(int size)
    {
        fixed (byte* from = From, to = To)
        {
            for (int i = 0; i < 4 * size; i++) Native.memcpy(to, from, BufferSize);
        }
    }

    [MethodImpl(Kept)]
    static void ReadsClock(int size)
    {
        for (int i = 0; i < 700 * size; i++) Sink += Stopwatch.GetTimestamp();
    }

    [MethodImpl(Kept)]
    static void Allocates(int size)
    {
        for (int i = 0; i < 2_000 * size; i++) kept = new byte[40];
    }

    [MethodImpl(Kept)]
    static void CallsKernel(int size)
    {
        fixed (byte* to = To)
        {
            for (int i = 0; i < 20 * size; i++) Native.read(Zeros, to, 1 << 16);
        }
    }

    [MethodImpl(Kept)]
    static void Sleeps(int size)
    {
        Thread.Sleep(size / 50);
        Sink++;
    }

    /// <summary>Fine parts take 1 to 3 ms, and a short wait follows every second one.</summary>
    [MethodImpl(Kept)]
    public static void Run(int rounds, bool isFine)
    {
        Action<int>[] parts = [CallsLeaf, Loop, Copies, ReadsClock, Allocates, CallsKernel, Sleeps];
        int[] order = isFine ? [0, 1, 6, 2, 3, 6, 4, 5, 6] : [0, 1, 2, 3, 4, 5, 6];
        var costs = new long[parts.Length];
        var random = new Random(1);
        long started = Stopwatch.GetTimestamp();
        for (int round = 0; round < rounds; round++)
        {
            foreach (int i in order)
            {
                int size = isFine ? random.Next(50, 100) : LargeSize;
                long before = Native.thread_cpu_ns();
                parts[i](size);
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
        else for (int i = 0; i < 80; i++) Loop(LargeSize);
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
