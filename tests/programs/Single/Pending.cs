// Leaves async methods pending, its own and the framework's, until its input ends.
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Pipelines;
using System.Threading;
using System.Threading.Tasks;

static class Shop
{
    static readonly List<object> kept = new();
    static readonly SemaphoreSlim gate = new(0);
    static readonly ManualResetEventSlim computing = new();

    static async Task<int> Query(Task first)
    {
        await first;
        await gate.WaitAsync();
        return 1;
    }

    static async ValueTask<T> Load<T>(Task first, T order)
    {
        await Query(first).ConfigureAwait(false);
        return order;
    }

    static async Task Handle(Task first) => kept.Add(await Load(first, "order"));

    static async Task Naps() => await Task.Delay(1_000_000);

    static async Task FansOut() => await Task.WhenAll(Naps(), Naps());

    static async IAsyncEnumerable<int> Produces()
    {
        await Naps();
        yield return 1;
    }

    static async Task Consumes()
    {
        await foreach (int number in Produces())
            kept.Add(number);
    }

    static async Task Reads(Pipe pipe) =>
        kept.Add(await new StreamReader(pipe.Reader.AsStream()).ReadToEndAsync());

    static async Task Computes()
    {
        await Task.Yield();
        computing.Set();
        Thread.Sleep(Timeout.Infinite);
        await Task.Yield();
    }

    static async Task AwaitsComputing(Task start)
    {
        await Computes();
        await start;
    }

    static void Main()
    {
        for (int i = 0; i < 3; i++)
        {
            var first = new TaskCompletionSource();
            kept.Add(Handle(first.Task));
            first.SetResult();
        }
        var pipe = new Pipe();
        kept.AddRange(new object[] { FansOut(), Consumes(), pipe, Reads(pipe) });
        kept.Add(AwaitsComputing(Task.CompletedTask));
        computing.Wait();
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }
}
