// One method runs for one caller, and sleeps far longer for another.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

static class WorksAndSleeps
{
    static long sum;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Step(bool sleeps)
    {
        if (sleeps)
            Thread.Sleep(Timeout.Infinite);
        for (int i = 0; i < 1_000_000; i++)
            sum += i;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Sleeper() => Step(sleeps: true);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Worker()
    {
        for (var watch = Stopwatch.StartNew(); watch.ElapsedMilliseconds < 2000;)
            Step(sleeps: false);
    }

    static void Main()
    {
        for (int i = 0; i < 4; i++)
            new Thread(Sleeper) { IsBackground = true }.Start();
        Worker();
    }
}
