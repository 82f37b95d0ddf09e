// Runs COUNT threads one after the other, each for about MS of CPU time, and prints the time that
// they spent in Work.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class ShortThreads
{
    const int ThreadClock = 3;
    static long sink, spent;

    [DllImport("libc")]
    static extern int clock_gettime(int clock, long* time);

    static long Now()
    {
        long* time = stackalloc long[2];
        clock_gettime(ThreadClock, time);
        return time[0] * 1_000_000_000 + time[1];
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Work(double ms)
    {
        long start = Now(), now = start, x = sink;
        for (; now < start + ms * 1e6; now = Now())
        {
            for (int i = 0; i < 20_000; i++) x = x * 31 + i;
        }
        sink = x;
        spent += now - start;
    }

    static void Main(string[] arguments)
    {
        double ms = double.Parse(arguments[1]);
        var random = new Random(1);
        for (int i = 0; i < int.Parse(arguments[0]); i++)
        {
            double length = ms * (0.75 + random.NextDouble() / 2);
            var thread = new Thread(() => Work(length));
            thread.Start();
            thread.Join();
        }
        Console.WriteLine(spent);
    }
}
