using System.Diagnostics;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>One program for each finding, and a healthy one that does a little of everything.</summary>
static class Troubles
{
    const MethodImplOptions Optimised = Kept | MethodImplOptions.AggressiveOptimization;
    static readonly object Gate = new();
    static readonly List<byte[]> Leaked = [];
    static object? last;

    sealed class Link(Link? next)
    {
        public readonly Link? Next = next;
    }

    /// <summary>Says when to stop. Each method has its own loop, so that the time is its own.</summary>
    readonly struct Budget(double ms)
    {
        readonly long end = Native.thread_cpu_ns() + (long)(ms * 1e6);

        public bool IsLeft => Native.thread_cpu_ns() < end;
    }

    [MethodImpl(Optimised)]
    static void Parse(double ms)
    {
        for (var budget = new Budget(ms); budget.IsLeft;)
        {
            for (int i = 0; i < 20_000; i++) Sink = Sink * 31 + i;
        }
    }

    [MethodImpl(Optimised)]
    static void Price(double ms)
    {
        for (var budget = new Budget(ms); budget.IsLeft;)
        {
            for (int i = 0; i < 20_000; i++) Sink = Sink * 31 + i;
        }
    }

    [MethodImpl(Optimised)]
    static void Render(double ms)
    {
        for (var budget = new Budget(ms); budget.IsLeft;)
        {
            for (int i = 0; i < 20_000; i++) Sink = Sink * 31 + i;
        }
    }

    [MethodImpl(Optimised)]
    static void Store(double ms)
    {
        for (var budget = new Budget(ms); budget.IsLeft;)
        {
            for (int i = 0; i < 20_000; i++) Sink = Sink * 31 + i;
        }
    }

    /// <summary>Price takes 40% of the CPU time, and then `extra` percent longer.</summary>
    public static void Requests(int count, int extra)
    {
        for (int i = 0; i < count; i++)
        {
            Parse(2.5);
            Price(4 * (1 + extra / 100.0));
            Render(2);
            Store(1.5);
        }
    }

    [MethodImpl(Kept)]
    static void Churns()
    {
        Link? list = null;
        for (int i = 0; i < 1_000_000; i++) list = new Link(list);
        last = list;
    }

    [MethodImpl(Kept)] static void Buffers() => last = new byte[1_000_000];

    [MethodImpl(Kept)]
    static void Leaks()
    {
        for (int i = 0; i < 1000; i++) Leaked.Add(new byte[1000]);
    }

    [MethodImpl(Kept)]
    static void Queues()
    {
        lock (Gate) Thread.Sleep(5);
    }

    [MethodImpl(Kept)]
    static void Throws()
    {
        try { throw new FormatException(); }
        catch (FormatException) { Sink++; }
    }

    [MethodImpl(Kept)] static int Blocks() => Task.Delay(600).ContinueWith(_ => 1).Result + 1;

    static void CompilesMuch()
    {
        var x = Expression.Parameter(typeof(int));
        var steps = Enumerable.Range(0, 400).Select(i => Expression.Assign(x, Expression.Add(Expression.Multiply(x, x), Expression.Constant(i))));
        var lambda = Expression.Lambda<Func<int, int>>(Expression.Block(steps), x);
        while (System.Runtime.JitInfo.GetCompilationTime().TotalMilliseconds < 400) Sink += lambda.Compile()(1);
    }

    static void Repeat(int times, Action action, int pause = 0)
    {
        for (int i = 0; i < times; i++)
        {
            action();
            if (pause > 0) Thread.Sleep(pause);
        }
    }

    static void Healthy() => Repeat(40, () =>
    {
        Parse(5);
        Price(5);
        Render(5);
        Store(5);
        Throws();
        last = new byte[50_000];
        lock (Gate) Sink++;
    }, pause: 5);

    public static void Run(string trouble)
    {
        switch (trouble)
        {
            case "healthy": Healthy(); break;
            case "hot_path": Price(800); Parse(100); break;
            case "heavy_gc": for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 1000;) Churns(); break;
            case "large_objects": Repeat(300, Buffers, pause: 1); break;
            case "growing_heap": Repeat(60, Leaks, pause: 15); break;
            case "growing_between_collections": Repeat(40, () => { Leaks(); GC.Collect(); }, pause: 15); break;
            case "contended_lock": Enumerable.Range(0, 4).Select(_ => Start(() => Repeat(30, Queues), "queuer")).ToList().ForEach(thread => thread.Join()); break;
            case "exception_storm": Repeat(3000, Throws); break;
            case "blocked_pool": Task.Run(Blocks).Wait(); break;
            case "slow_start_up": CompilesMuch(); break;
            case "too_few_samples": break;
            default: throw new ArgumentException(trouble);
        }
    }
}
