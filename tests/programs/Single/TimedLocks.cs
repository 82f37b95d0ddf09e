// Gives up on locks that another thread holds, with pauses between. Prints the time spent trying.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

static class TimedLocks
{
    static int entered;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void AtMonitor(object gate) => entered += Monitor.TryEnter(gate, 20) ? 1 : 0;

#if HAS_LOCK
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void AtLock(Lock gate) => entered += gate.TryEnter(20) ? 1 : 0;
#endif

    static string Time(string kind, Action attempt)
    {
        var watch = new Stopwatch();
        var thread = new Thread(() =>
        {
            for (int i = 0; i < 10; i++)
            {
                watch.Start();
                attempt();
                watch.Stop();
                Thread.Sleep(30);
            }
        });
        thread.Start();
        thread.Join();
        return $"\"{kind}\": {watch.Elapsed.TotalNanoseconds:F0}";
    }

    static int Main()
    {
        var plain = new object();
        Monitor.Enter(plain);
        string times = Time("Monitor", () => AtMonitor(plain));
#if HAS_LOCK
        var gate = new Lock();
        gate.Enter();
        times += ", " + Time("Lock", () => AtLock(gate));
#endif
        Console.WriteLine($"{{{times}}}");
        return entered;
    }
}
