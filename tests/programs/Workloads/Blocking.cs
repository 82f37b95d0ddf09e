using System.Collections.Concurrent;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

class Account;

/// <summary>Waits of each kind. The waiters time themselves, and the totals are printed as JSON.</summary>
static class Blocking
{
    static readonly ConcurrentDictionary<string, double> Waited = [];

    static void Timed(Action wait, [CallerMemberName] string method = "")
    {
        var watch = Stopwatch.StartNew();
        wait();
        double ns = watch.Elapsed.TotalNanoseconds;
        Waited.AddOrUpdate(method, ns, (_, before) => before + ns);
    }

    static void Print()
    {
        Console.WriteLine($"{{{string.Join(", ", Waited.Select(pair => $"\"{pair.Key}\": {pair.Value:F0}"))}}}");
        Waited.Clear();
    }

    /// <summary>A thread named "holder" takes something and keeps it, while one of the pool waits.</summary>
    static void Contend(int ms, Action take, Action release, Action wait)
    {
        var holder = Start(() =>
        {
            take();
            var waiter = Task.Run(wait);
            Thread.Sleep(ms);
            release();
            while (!waiter.IsCompleted) Thread.Sleep(1);
        }, "holder");
        while (holder.IsAlive) Thread.Sleep(1);
    }

    [MethodImpl(Kept)]
    static void AtMonitor(Account account) => Timed(() => { lock (account) Sink++; });

    [MethodImpl(Kept)]
    static void AtSemaphore(SemaphoreSlim semaphore) => Timed(() => { semaphore.Wait(); semaphore.Release(); });

    [MethodImpl(Kept)]
    static void AtEvent(AutoResetEvent signal) => Timed(() => { signal.WaitOne(); Sink++; });

    [MethodImpl(Kept)]
    static void AtTask(Task<int> task) => Timed(() => Sink += task.Result);

    [MethodImpl(Kept)]
    static void AtReaderLock(ReaderWriterLockSlim gate) => Timed(() => { gate.EnterReadLock(); gate.ExitReadLock(); });

    /// <summary>Is woken halfway, and then has to wait as long again for the lock.</summary>
    [MethodImpl(Kept)]
    static void AtPulse(Account account) => Timed(() => { lock (account) Monitor.Wait(account); });

#if NET9_0_OR_GREATER
    [MethodImpl(Kept)]
    static void AtLock(Lock gate) => Timed(() => { lock (gate) Sink++; });
#endif

    public static void Kinds(int ms)
    {
        var account = new Account();
        var semaphore = new SemaphoreSlim(1);
        var signal = new AutoResetEvent(false);
        var readers = new ReaderWriterLockSlim();
        for (int i = 0; i < 2; i++)
        {
            var promise = new TaskCompletionSource<int>();
            Contend(ms, () => Monitor.Enter(account), () => Monitor.Exit(account), () => AtMonitor(account));
            Contend(ms, semaphore.Wait, () => semaphore.Release(), () => AtSemaphore(semaphore));
            Contend(ms, () => { }, () => signal.Set(), () => AtEvent(signal));
            Contend(ms, () => { }, () => promise.SetResult(1), () => AtTask(promise.Task));
            Contend(ms, readers.EnterWriteLock, readers.ExitWriteLock, () => AtReaderLock(readers));
            Contend(ms / 2, () => { }, () =>
            {
                lock (account)
                {
                    Monitor.Pulse(account);
                    Thread.Sleep(ms / 2);
                }
            }, () => AtPulse(account));
#if NET9_0_OR_GREATER
            var gate = new Lock();
            Contend(ms, gate.Enter, gate.Exit, () => AtLock(gate));
#endif
        }
        Print();
    }

    [MethodImpl(Kept)]
    static void BlocksOnResult(int ms) => Timed(() => Sink += Task.Delay(ms).ContinueWith(_ => 1).Result);

    /// <summary>A timer's callback blocks on a task, among threads that idle in each usual way.</summary>
    public static void Starves(int ms)
    {
        var stop = new ManualResetEvent(false);
        var slim = new ManualResetEventSlim();
        var semaphore = new SemaphoreSlim(0);
        var queue = new BlockingCollection<int>();
        ThreadStart[] ways =
        [
            () => stop.WaitOne(), slim.Wait, semaphore.Wait, () => queue.Take(),
            () => { while (!stop.WaitOne(50)) Sink++; },
        ];
        for (int i = 0; i < 20; i++) Start(ways[i % ways.Length], "idler");
        var done = new ManualResetEventSlim();
        using var timer = new Timer(_ => { BlocksOnResult(ms); done.Set(); }, null, 100, Timeout.Infinite);
        done.Wait();
        stop.Set();
        Print();
    }

    [MethodImpl(Kept)]
    static void IsInterrupted(Action wait) => Timed(() =>
    {
        try { wait(); }
        catch (ThreadInterruptedException) { }
    });

    /// <summary>A wait that ends in an exception, and then a long time in which nothing is waited for.</summary>
    public static void Interrupted(int ms)
    {
        var account = new Account();
        lock (account)
        {
            var waiter = Start(() =>
            {
                IsInterrupted(() => Monitor.Enter(account));
                Thread.Sleep(ms);
            });
            Thread.Sleep(ms);
            waiter.Interrupt();
            while (waiter.IsAlive) Thread.Sleep(5);
        }
        Print();
    }

    /// <summary>Short waits for locks of two kinds, under compacting collections.</summary>
    public static void Storm(int ms)
    {
        var account = new Account();
#if NET9_0_OR_GREATER
        var gate = new Lock();
#else
        var gate = new Account();
#endif
        var watch = Stopwatch.StartNew();
        var threads = Enumerable.Range(0, 6).Select(_ => Start(() =>
        {
            // On a busy machine the time can pass before any two threads have met.
            while (watch.ElapsedMilliseconds < ms || Monitor.LockContentionCount < 20)
            {
                lock (account) Thread.Sleep(0);
                lock (gate) Thread.Sleep(0);
            }
        })).ToList();
        for (; threads.Exists(thread => thread.IsAlive); Thread.Sleep(2)) GC.Collect(2, GCCollectionMode.Forced, true, true);
    }

    [MethodImpl(Kept)]
    static void TakesBoth(Action first, Action second, Barrier barrier)
    {
        first();
        barrier.SignalAndWait();
        second();
    }

    /// <summary>Three threads in a cycle, one that waits for them, and two stuck on semaphores.</summary>
    public static void Deadlocks()
    {
        object a = new(), b = new();
#if NET9_0_OR_GREATER
        var c = new Lock();
        Action takeC = c.Enter;
#else
        var c = new object();
        Action takeC = () => Monitor.Enter(c);
#endif
        SemaphoreSlim left = new(1), right = new(1);
        var barrier = new Barrier(6);
        Start(() => TakesBoth(() => Monitor.Enter(a), () => Monitor.Enter(b), barrier), "first");
        Start(() => TakesBoth(() => Monitor.Enter(b), takeC, barrier), "second");
        Start(() => TakesBoth(takeC, () => Monitor.Enter(a), barrier), "third");
        Start(() => TakesBoth(() => { }, () => Monitor.Enter(b), barrier), "bystander");
        Start(() => TakesBoth(left.Wait, right.Wait, barrier), "left");
        Start(() => TakesBoth(right.Wait, left.Wait, barrier), "right");
        Thread.Sleep(500);
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        Running.UntilClosed();
    }

    /// <summary>Threads that take turns with two locks, always in the same order.</summary>
    public static void Queues()
    {
        object outer = new(), inner = new();
        for (int i = 0; i < 6; i++)
        {
            Start(() =>
            {
                while (true)
                {
                    lock (outer) lock (inner) Thread.Sleep(1);
                    lock (inner) Thread.Sleep(1);
                }
            }, "queuer");
        }
        Running.UntilClosed();
    }
}
