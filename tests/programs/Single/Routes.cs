// A web service that sends requests to itself until its input ends. Each request works in methods that tell which request it is.
// Its arguments are words: `http2`, `quiet` for no logging and so no activities, `accessor`, `collecting`, `jobs`, and the kinds of request.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Mvc;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

static class Work
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining;
    static readonly object gate = new();
    public static object? Sink;

    [MethodImpl(Kept | MethodImplOptions.AggressiveOptimization)]
    public static long Compute()
    {
        long sum = 0;
        for (int i = 0; i < 500_000; i++)
            sum += sum >> 3 ^ i;
        return sum;
    }

    // The last digit of a request's trace id is its number.
    [MethodImpl(Kept)] public static long Sign(int number) => (number % 2 == 0 ? Even() : Odd()) + 1;
    [MethodImpl(Kept)] static long Even() => Compute() + 1;
    [MethodImpl(Kept)] static long Odd() => Compute() + 1;
    [MethodImpl(Kept)] public static long Early() => Compute() + 1;
    [MethodImpl(Kept)] public static long Forgotten() => Compute() + 1;
    [MethodImpl(Kept)] public static long ForSource() => Compute() + 1;
    [MethodImpl(Kept)] public static long InSpan() => Compute() + 1;
    [MethodImpl(Kept)] public static long OfJob() => Compute() + 1;
    [MethodImpl(Kept)] public static long Unrouted() => Compute() + 1;
    [MethodImpl(Kept)] public static void AllocateForA() => Sink = new short[20_000];
    [MethodImpl(Kept)] public static void AllocateForB() => Sink = new float[10_000];
    [MethodImpl(Kept)] public static void Fail() => throw new InvalidOperationException("expected");

    [MethodImpl(Kept)]
    public static void Contend()
    {
        lock (gate)
            Thread.Sleep(2);
    }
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

// It queues the continuation first, so the method goes on elsewhere while this thread is still inside it.
readonly struct SlowYield(int number) : INotifyCompletion
{
    public SlowYield GetAwaiter() => this;
    public bool IsCompleted => false;
    public void GetResult() { }

    public void OnCompleted(Action continuation)
    {
        ThreadPool.UnsafeQueueUserWorkItem(resume => resume(), continuation, preferLocal: false);
        for (int i = 0; i < 10; i++)
            Work.Sign(number);
    }
}

static class Handlers
{
    public static async Task<long> Heavy(int id) { await Driver.Query(); return Work.Sign(id); }
    public static async Task<long> Light(int id) { await Driver.Query(); return Work.Sign(id); }
    public static long Early() => Work.Early() + 1;
    static async Task Background() { await Driver.Query(); Work.Forgotten(); }
    public static void Forget() => _ = Background();

    public static async Task<long> Source()
    {
        var result = new TaskCompletionSource<long>();
        ThreadPool.QueueUserWorkItem(_ => result.SetResult(Work.ForSource()));
        return await result.Task;
    }

    public static async Task<long> Span()
    {
        await Driver.Query();
        using var span = new Activity("Inner").Start();
        return Work.InSpan() + 1;
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    static async ValueTask InPooledBox(int id) { await Task.Yield(); Work.Sign(id); await new SlowYield(id); }
    public static async Task Pooled(int id) => await InPooledBox(id);
    public static async Task Unpooled(int id) { await Task.Yield(); Work.Sign(id); await new SlowYield(id); }

    public static async Task AllocateA() { for (int i = 0; i < 50; i++) { await Driver.Query(); Work.AllocateForA(); } }
    public static async Task AllocateB() { for (int i = 0; i < 50; i++) { await Driver.Query(); Work.AllocateForB(); } }
    public static async Task Contend() { await Task.Yield(); Work.Contend(); }

    public static async Task Fail()
    {
        await Driver.Query();
        try { Work.Fail(); }
        catch (InvalidOperationException) { }
    }

    public static async Task Jobs(CancellationToken stop)
    {
        while (!stop.IsCancellationRequested)
        {
            using var job = new Activity("Invoices.Send").SetParentId($"00-{new string('f', 32)}-00000000000000ff-01").Start();
            using var step = new Activity("Step").Start();
            await Driver.Query();
            Work.OfJob();
        }
    }
}

[Route("api/[controller]")]
public class CartsController : ControllerBase
{
    [HttpPut("{id:int}")]
    public async Task<long> Update(int id) { await Driver.Query(); return Work.Compute() + id; }
}

public class HomeController : ControllerBase
{
    public async Task<long> Index() { await Driver.Query(); return Work.Compute() + 1; }
    public async Task<long> About() { await Driver.Query(); return Work.Compute() + 1; }
}

static class Program
{
    static readonly Dictionary<string, string[]> Requests = new()
    {
        ["split"] = ["GET heavy/#", "GET heavy/#", "GET heavy/#", "GET light/#"],
        ["forms"] = ["GET early", "PUT api/carts/#", "GET ", "GET home/about/#", "DELETE v1/early", "BREW any", "GET missing/a/b/c"],
        ["broken"] = ["POST forget", "GET source", "GET span"],
        ["overtaken"] = ["GET pooled/#", "GET unpooled/#"],
        ["allocating"] = ["GET a", "GET b"],
        ["events"] = ["GET fail", "GET contend"],
    };

    static WebApplication Build(string[] args)
    {
        var builder = WebApplication.CreateBuilder();
        builder.Logging.SetMinimumLevel(LogLevel.Warning);
        if (args.Contains("quiet"))
            builder.Logging.ClearProviders();
        if (args.Contains("accessor"))
            builder.Services.AddHttpContextAccessor();
        var protocol = args.Contains("http2") ? HttpProtocols.Http2 : HttpProtocols.Http1;
        builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = protocol));
        builder.Services.AddControllers().AddApplicationPart(typeof(Program).Assembly);
        var app = builder.Build();
        app.Use((context, next) =>
        {
            if (context.Request.Path.StartsWithSegments("/missing"))
                Work.Unrouted();
            return next(context);
        });
        app.MapGet("/heavy/{id}", Handlers.Heavy);
        app.MapGet("light/{id}", Handlers.Light);
        app.MapGet("/early", Handlers.Early);
        app.MapGroup("/v1").MapDelete("/early", Handlers.Early);
        app.Map("/any", Handlers.Early);
        app.MapPost("/forget", Handlers.Forget);
        app.MapGet("/source", Handlers.Source);
        app.MapGet("/span", Handlers.Span);
        app.MapGet("/pooled/{id}", Handlers.Pooled);
        app.MapGet("/unpooled/{id}", Handlers.Unpooled);
        app.MapGet("/a", Handlers.AllocateA);
        app.MapGet("/b", Handlers.AllocateB);
        app.MapGet("/fail", Handlers.Fail);
        app.MapGet("/contend", Handlers.Contend);
        app.MapDefaultControllerRoute();
        return app;
    }

    // A trace id has the request's place in the list, a count, and last the request's number.
    static async Task Send(HttpClient client, string[] requests, int first, CancellationToken stop)
    {
        for (int count = first; !stop.IsCancellationRequested; count++)
        {
            int place = count % requests.Length, number = Random.Shared.Next(10);
            string[] words = requests[place].Replace("#", $"{number}").Split(' ');
            using var request = new HttpRequestMessage(new HttpMethod(words[0]), words[1])
            {
                Version = client.DefaultRequestVersion,
                VersionPolicy = HttpVersionPolicy.RequestVersionExact,
            };
            request.Headers.Add("traceparent", $"00-{place + 1:x2}{first:x8}{count:x21}{number}-00000000000000ff-01");
            using var response = await client.SendAsync(request);
            if (!response.IsSuccessStatusCode && !words[1].StartsWith("missing"))
                throw new HttpRequestException($"{requests[place]}: {response.StatusCode}");
        }
    }

    static void Collect(CancellationToken stop)
    {
        while (!stop.WaitHandle.WaitOne(3))
        {
            int generation = Random.Shared.Next(20) == 0 ? 2 : Random.Shared.Next(2);
            bool blocking = generation < 2 || Random.Shared.Next(2) == 0;
            GC.Collect(generation, GCCollectionMode.Forced, blocking, compacting: blocking);
        }
    }

    static async Task Main(string[] args)
    {
        if (args.Contains("overtaken"))
            ThreadPool.SetMinThreads(32, 32);
        var app = Build(args);
        await app.StartAsync();
        using var stop = new CancellationTokenSource();
        _ = Driver.Pump();
        _ = Driver.Pump();
        string[] requests = args.Where(Requests.ContainsKey).SelectMany(kind => Requests[kind]).ToArray();
        var tasks = Enumerable.Range(0, args.Contains("overtaken") ? 4 : 64).Select(first => Send(
            new HttpClient
            {
                BaseAddress = new Uri(app.Urls.Single()),
                DefaultRequestVersion = args.Contains("http2") ? HttpVersion.Version20 : HttpVersion.Version11,
                Timeout = Timeout.InfiniteTimeSpan,
            }, requests, first, stop.Token)).ToList();
        if (args.Contains("jobs"))
            tasks.AddRange(Enumerable.Range(0, 16).Select(_ => Handlers.Jobs(stop.Token)));
        if (args.Contains("collecting"))
            new Thread(() => Collect(stop.Token)) { IsBackground = true }.Start();
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
        stop.Cancel();
        await Task.WhenAll(tasks);
    }
}
