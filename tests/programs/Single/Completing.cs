// Async calls that a driver resumes on its own stack. It serves three orders for each line of input.
// With the argument "once" it serves three at once, and with "sleeps" one of them sleeps on the driver's stack.
// The driver runs only once every call awaits, so each has the same callers every time.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

static class Driver
{
    static readonly ConcurrentQueue<TaskCompletionSource> waiting = new();
    public static readonly SemaphoreSlim Idle = new(0);

    public static Task Query()
    {
        var answer = new TaskCompletionSource();
        waiting.Enqueue(answer);
        return answer.Task;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Complete(TaskCompletionSource answer) => answer.SetResult(); // complete

    public static void Drain()
    {
        while (waiting.TryDequeue(out var answer))
            Complete(answer);
    }
}

static class Mark
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining;

    [MethodImpl(Kept)]
    public static int Sign(int id)
    {
        return id + 100; // sign
    }

    [MethodImpl(Kept)] public static void Hidden() { }
    [MethodImpl(Kept)] public static void Pooled() { }
    [MethodImpl(Kept)] public static void Produced() { }
    [MethodImpl(Kept)] public static void Suppressed() { }
    [MethodImpl(Kept)] public static void Continued() { }
    [MethodImpl(Kept)] public static void Forgotten() { }
    [MethodImpl(Kept)] public static void Cancelled() { }
    [MethodImpl(Kept)] public static void Ran() { }
}

// The tests trace none of these.
static class Helpers
{
    public static async Task Between(bool sleeps)
    {
        await Driver.Query();
        Mark.Hidden();
        Thread.Sleep(sleeps ? 300 : 0);
    }

    public static async Task Forget()
    {
        await Driver.Query();
        Mark.Forgotten(); // forgotten
    }

    public static void RunLater()
    {
        Driver.Idle.Wait();
        Mark.Ran(); // ran
    }

    public static void Continue(Task done) => Mark.Continued();

    public static Task StartSuppressed(Func<Task> start)
    {
        using (ExecutionContext.SuppressFlow())
            return start();
    }
}

class Shop
{
    public static readonly ConcurrentBag<string> Log = [];
    const int Fee = 5;
    readonly string owner = "Ann";

    async Task<int> Price(int id)
    {
        await Driver.Query();
        int signed = Mark.Sign(id); // call sign
        return signed + Fee; // priced
    }

    async Task<T> Wrap<T>(T label, int id)
    {
        int twice = id * 2;
        int price = await Price(id); // await price
        Log.Add($"{owner} {label} {twice} {price}"); // wrapped
        return label;
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    static async ValueTask Pool() { await Driver.Query(); Mark.Pooled(); }

    static async IAsyncEnumerable<int> Produce() { await Driver.Query(); Mark.Produced(); yield return 1; }
    static async Task Unflowed() { await Driver.Query(); Mark.Suppressed(); }

    static async Task Part()
    {
        await Driver.Query();
        Console.Out.Flush(); // part
    }

    public static void Cancel()
    {
        var source = new CancellationTokenSource();
        source.Token.Register(Mark.Cancelled);
        source.Cancel();
    }

    public async Task Order(int id)
    {
        await Driver.Query();
        string note = $"order {id}";
        await Wrap("label", id); // await wrap
        Log.Add(note); // noted
        await Helpers.Between(id == 1 && Environment.GetCommandLineArgs() is [_, "sleeps"]); // await between
        await Pool(); // await pool
        await foreach (int _ in Produce()) { }
        await Helpers.StartSuppressed(Unflowed);
        await Driver.Query().ContinueWith(Helpers.Continue, TaskContinuationOptions.ExecuteSynchronously);
        await Task.WhenAll(Part(), Part()); // await parts
        _ = Helpers.Forget(); // after parts
        Cancel();
        await Task.Run(Helpers.RunLater); // await run
        GC.KeepAlive(note); // after run
    }

    public async Task Serve(int id)
    {
        await Order(id); // await order
        Log.Add($"served {id}");
    }
}

static class Program
{
    static void Main(string[] args)
    {
        Console.WriteLine("ready");
        for (bool once = args is ["once"]; once || Console.ReadLine() != null; once = false)
        {
            Task[] orders = [new Shop().Serve(1), new Shop().Serve(2), new Shop().Serve(3)];
            Driver.Drain();
            Driver.Idle.Release(orders.Length);
            Task.WaitAll(orders);
            Console.WriteLine(string.Join(", ", Shop.Log.Order()));
            Shop.Log.Clear();
            Console.WriteLine("done");
        }
    }
}
