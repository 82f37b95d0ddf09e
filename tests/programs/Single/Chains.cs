// Keeps many kinds of async call going at once. Each kind computes in a method of its own, so a test knows its true callers.
// Arguments: the milliseconds to run, or 0 to run until the input ends, and then the milliseconds between forced collections.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;

static class Leaf
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining;
    public static object? Sink;

    [MethodImpl(Kept | MethodImplOptions.AggressiveOptimization)]
    public static long Compute()
    {
        long sum = 0;
        for (int i = 0; i < 300_000; i++)
            sum += sum >> 3 ^ i;
        Sink = new byte[20_000];
        return sum;
    }

    [MethodImpl(Kept)] public static long OfTask() => Compute() + 1;
    [MethodImpl(Kept)] public static long BeforeAwait() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfValueTask() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfPooled() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfAsTask() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfShared() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfUnshared() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfIterator() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfIteratorsNextStep() => Compute() + 1;
    [MethodImpl(Kept)] public static long UnderIterator() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfRun() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfAsyncRun() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfWhenAll() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfWhenAny() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfWaitAsync() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfContinueWith() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfAntecedent() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfUnconfigured() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfTwoAwaiters() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfSuppressedFlow() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfCatchBlock() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfForgotten() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfSource() => Compute() + 1;
}

// Stands for a database driver. It completes each task on its own stack, so the continuation runs there.
static class Driver
{
    static readonly Channel<TaskCompletionSource> waiting = Channel.CreateUnbounded<TaskCompletionSource>();

    public static Task Query()
    {
        var answer = new TaskCompletionSource();
        waiting.Writer.TryWrite(answer);
        return answer.Task;
    }

    public static async Task Pump()
    {
        while (true)
        {
            var answer = await waiting.Reader.ReadAsync();
            await Task.Yield();
            answer.SetResult();
        }
    }
}

static class Kinds
{
    static async Task<long> Inner() { await Driver.Query(); return Leaf.OfTask(); }
    static async Task<long> Middle() { await Driver.Query(); return await Inner() + 1; } // second await
    static async Task<long> Eager() { long sum = Leaf.BeforeAwait(); await Driver.Query(); return sum; }
    static async ValueTask<long> Valued() { await Driver.Query(); return Leaf.OfValueTask(); }
    static async ValueTask<long> Converted() { await Driver.Query(); return Leaf.OfAsTask(); }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    static async ValueTask<long> PooledInner() { await Driver.Query(); return Leaf.OfPooled(); }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    static async ValueTask<long> PooledOuter() => await PooledInner() + 1;

    static async Task<T> Generic<T>(T value)
    {
        await Driver.Query();
        _ = value is string ? Leaf.OfShared() : Leaf.OfUnshared();
        return value;
    }

    static async Task<T> GenericOuter<T>(T value) { T result = await Generic(value); Leaf.Sink = null; return result; }
    static async Task<long> ForIterator() { await Driver.Query(); return Leaf.UnderIterator(); }

    static async IAsyncEnumerable<long> Produce()
    {
        await Driver.Query();
        yield return Leaf.OfIterator();
        yield return Leaf.OfIteratorsNextStep();
        yield return await ForIterator();
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static long RunPlain() => Leaf.OfRun() + 1;
    [MethodImpl(MethodImplOptions.NoInlining)] static long Continue(Task<long> done) => Leaf.OfContinueWith() + done.Result;
    static async Task<long> RunAsync() { await Driver.Query(); return Leaf.OfAsyncRun(); }
    static async Task<long> OneOfAll() { await Driver.Query(); return Leaf.OfWhenAll(); }
    static async Task<long> OneOfAny() { await Driver.Query(); return Leaf.OfWhenAny(); }
    static async Task<long> Limited() { await Driver.Query(); return Leaf.OfWaitAsync(); }
    static async Task<long> Antecedent() { await Driver.Query(); return Leaf.OfAntecedent(); }
    static async Task<long> Unconfigured() { await Driver.Query().ConfigureAwait(false); return Leaf.OfUnconfigured(); }
    static async Task<long> Popular() { await Driver.Query(); return Leaf.OfTwoAwaiters(); }
    static async Task<long> Awaiter(Task<long> task) => await task + 1;
    static async Task<long> Suppressed() { await Driver.Query(); return Leaf.OfSuppressedFlow(); }
    static async Task Forgotten(SemaphoreSlim done) { await Driver.Query(); Leaf.OfForgotten(); done.Release(); }
    static async Task Source(TaskCompletionSource<long> result) { await Driver.Query(); result.SetResult(Leaf.OfSource()); }

    static async Task<long> Catching()
    {
        await Driver.Query();
        try { throw new InvalidOperationException("expected"); }
        catch (InvalidOperationException) { return Leaf.OfCatchBlock(); }
    }

    // The loop is in the async method itself, so the runtime replaces the method while it runs.
    static async Task<long> Looping()
    {
        await Driver.Query();
        long sum = 0;
        for (int i = 0; i < 300_000; i++)
            sum += sum >> 3 ^ i;
        Leaf.Sink = new byte[20_000];
        return sum;
    }

    static Task<long> StartSuppressed()
    {
        using (ExecutionContext.SuppressFlow())
            return Suppressed();
    }

    public static async Task Round()
    {
        await Middle(); // awaits Middle
        await Eager();
        await Valued();
        await PooledOuter();
        await Converted().AsTask();
        await GenericOuter("text");
        await GenericOuter(1);
        await foreach (long _ in Produce()) { }
        await Task.Run(RunPlain);
        await Task.Run(RunAsync);
        await Task.WhenAll(OneOfAll(), OneOfAll());
        await Task.WhenAny(OneOfAny(), new TaskCompletionSource<long>().Task);
        await Limited().WaitAsync(TimeSpan.FromMinutes(10));
        await Antecedent().ContinueWith(Continue, TaskContinuationOptions.ExecuteSynchronously);
        await Unconfigured().ConfigureAwait(false);
        Task<long> popular = Popular();
        await Task.WhenAll(Awaiter(popular), Awaiter(popular));
        await StartSuppressed();
        await Catching();
        await Looping();
        var done = new SemaphoreSlim(0);
        _ = Forgotten(done);
        await done.WaitAsync();
        var result = new TaskCompletionSource<long>();
        _ = Source(result);
        await result.Task;
    }
}

// Blocks a thread for good, after an await.
static class Stuck
{
    public static async Task Outer() => await Inner(); // awaits the stuck method
    static async Task Inner() { await Task.Delay(20); Thread.Sleep(Timeout.Infinite); }
}

static class Program
{
    static volatile bool stopping;

    static async Task Repeat()
    {
        // A first round that never has to wait would run on the main thread, under other callers.
        await Task.Yield();
        while (!stopping)
            await Kinds.Round();
    }

    static void Control(int milliseconds, int betweenCollections)
    {
        var clock = Stopwatch.StartNew();
        while (betweenCollections > 0 && !stopping && (milliseconds == 0 || clock.ElapsedMilliseconds < milliseconds))
        {
            Thread.Sleep(betweenCollections);
            GC.Collect(Random.Shared.Next(3), GCCollectionMode.Forced, blocking: Random.Shared.Next(4) > 0, compacting: true);
        }
        Thread.Sleep((int)Math.Max(0, milliseconds - clock.ElapsedMilliseconds));
        stopping |= milliseconds > 0;
    }

    static async Task Main(string[] args)
    {
        int milliseconds = int.Parse(args[0]);
        ThreadPool.SetMinThreads(Environment.ProcessorCount + 1, 1);
        _ = Stuck.Outer();
        _ = Driver.Pump();
        _ = Driver.Pump();
        new Thread(() => Control(milliseconds, args.Length > 1 ? int.Parse(args[1]) : 0)).Start();
        if (milliseconds == 0)
            new Thread(() => stopping = Console.In.ReadToEnd() != null).Start();
        Console.WriteLine("ready");
        await Task.WhenAll(Enumerable.Range(0, 16).Select(_ => Repeat()));
    }
}
