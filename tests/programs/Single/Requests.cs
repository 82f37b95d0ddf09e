// A web service whose routes spend their time in known ways, and which times each way by its own clock.
// It prints its addresses for HTTP/1.1 and HTTP/2. For each line of input, it then prints its figures as JSON and starts them anew.
// Its arguments are the address of a second such service, and words: `quiet` for no activities, `jobs`, `collecting` and `starved`.
// With `send VERSION URL CLIENTS TURNS PATH...` it is the client instead. A request's number ends its trace id, and replaces `#` in its path.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Data;
using System.Data.Common;
using System.Diagnostics;
using System.Diagnostics.CodeAnalysis;
using System.IO;
using System.IO.Pipelines;
using System.IO.Pipes;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Net.Sockets;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using Microsoft.Win32.SafeHandles;

static class Truth
{
    static ConcurrentDictionary<string, ConcurrentQueue<long>> figures = new();

    public static void Add(string name, long ns) => figures.GetOrAdd(name, _ => new()).Enqueue(ns);
    public static long Now => Stopwatch.GetTimestamp();
    public static string Take() => JsonSerializer.Serialize(Interlocked.Exchange(ref figures, new()));

    public static long Lap(string name, long start)
    {
        long now = Now;
        Add(name, now - start);
        return now;
    }
}

// Completes things from a thread of its own, so that it needs neither a timer nor the pool.
static class Later
{
    static readonly BlockingCollection<(long Due, Action Act)> queue = new();

    static Later() => new Thread(() =>
    {
        foreach (var (due, act) in queue.GetConsumingEnumerable())
        {
            Thread.Sleep(TimeSpan.FromTicks(Math.Max(due - Truth.Now, 0) / 100));
            act();
        }
    }) { IsBackground = true }.Start();

    public static void Do(Action act) => queue.Add((Truth.Now + 20_000_000, act));
}

// Like SqlClient's, its tasks come from no async method. Its text is in a field of an unusual name.
sealed class Query(string sql) : DbCommand
{
    string statement = sql;
    [AllowNull] public override string CommandText { get => statement; set => statement = value!; }
    public override int CommandTimeout { get; set; }
    public override CommandType CommandType { get; set; }
    public override bool DesignTimeVisible { get; set; }
    public override UpdateRowSource UpdatedRowSource { get; set; }
    protected override DbConnection? DbConnection { get; set; }
    protected override DbTransaction? DbTransaction { get; set; }
    protected override DbParameterCollection DbParameterCollection => throw new NotSupportedException();
    protected override DbParameter CreateDbParameter() => throw new NotSupportedException();
    protected override DbDataReader ExecuteDbDataReader(CommandBehavior behavior) => throw new NotSupportedException();
    public override void Cancel() { }
    public override void Prepare() { }
    public override object? ExecuteScalar() => ExecuteNonQuery();
    public override int ExecuteNonQuery() => 1;

    public override Task<int> ExecuteNonQueryAsync(CancellationToken cancellation)
    {
        var answer = new TaskCompletionSource<int>(TaskCreationOptions.RunContinuationsAsynchronously);
        Later.Do(() => answer.SetResult(1));
        return answer.Task;
    }
}

static class Handlers
{
    public static HttpClient Http = null!;
    public static HttpClient OneConnection = null!;
    public static readonly TaskCompletionSource Released = new(TaskCreationOptions.RunContinuationsAsynchronously);
    public static int Held;
    static object? sink;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Compute(int ms)
    {
        long end = Truth.Now + ms * 1_000_000L, sum = 0;
        while (Truth.Now < end)
            for (int i = 0; i < 20_000; i++)
                sum += sum >> 3 ^ i;
        sink = sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Block(int ms) => Thread.Sleep(ms);

    public static async Task Mix()
    {
        long lap = Truth.Now;
        await Task.Delay(40); // delay
        lap = Truth.Lap("delay", lap);
        Compute(15); // running
        lap = Truth.Lap("running", lap);
        await Http.GetStringAsync("/sleep/30?secret=hunter2"); // http
        lap = Truth.Lap("http", lap);
        using var semaphore = new SemaphoreSlim(0);
        Later.Do(() => semaphore.Release());
        await semaphore.WaitAsync(); // semaphore
        lap = Truth.Lap("semaphore", lap);
        var channel = Channel.CreateUnbounded<int>();
        Later.Do(() => channel.Writer.TryWrite(1));
        await channel.Reader.ReadAsync(); // channel
        lap = Truth.Lap("channel", lap);
        Block(20); // blocked
        Truth.Lap("blocked", lap);
    }

    public static async Task FromSocket()
    {
        using var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        using var near = new TcpClient();
        near.Connect((IPEndPoint)listener.LocalEndpoint);
        using var far = listener.AcceptSocket();
        Later.Do(() => far.Send(new byte[1]));
        await near.GetStream().ReadExactlyAsync(new byte[1]); // socket
    }

    // A read of a file on disk is too quick, so this opens one end of a system pipe as a file.
    public static async Task FromFile()
    {
        using var far = new AnonymousPipeServerStream(PipeDirection.Out);
        using var near = far.ClientSafePipeHandle;
        using var file = new FileStream(new SafeFileHandle(near.DangerousGetHandle(), ownsHandle: false), FileAccess.Read);
        Later.Do(() => far.WriteByte(1));
        await file.ReadExactlyAsync(new byte[1]); // file
    }

    public static async Task FromPipe()
    {
        var pipe = new Pipe();
        Later.Do(() => pipe.Writer.Complete());
        await pipe.Reader.ReadAsync(); // pipe
    }

    static async Task Short() => await Task.Delay(100);
    static async Task Long() => await Task.Delay(200);
    static async Task<int> ShortResult() { await Task.Delay(100); return 1; }
    static async Task<int> LongResult() { await Task.Delay(200); return 2; }

    public static async Task All() => await Task.WhenAll(Short(), Long());
    public static async Task Results() => await Task.WhenAll(ShortResult(), LongResult());
    public static async Task Pooled() => await Task.Run(Long);
    public static async Task Limited() => await Task.WhenAny(Long(), Task.Delay(5000));
    public static async Task Timed() => await Long().WaitAsync(TimeSpan.FromSeconds(5));

    static async IAsyncEnumerable<int> Rows() { await Long(); yield return 1; }
    public static async Task Iterated() { await foreach (int _ in Rows()) { } }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    static async ValueTask InPooledBox() => await Long().ConfigureAwait(false);
    public static async Task Boxed() => await InPooledBox().ConfigureAwait(false);

    public static async Task Tail(int id)
    {
        await Task.Delay(10);
        if (id % 25 == 24)
            await Http.GetStringAsync("/sleep/400"); // tail
    }

    public static async Task Sequence()
    {
        await Http.GetStringAsync("/sleep/40"); // first
        await Http.GetStringAsync("/sleep/40"); // second
        await Http.GetStringAsync("/sleep/40"); // third
    }

    public static async Task Commands(int id)
    {
        await Task.Yield();
        for (int row = 0; row < 12; row++)
        {
            using var lookup = new Query($"SELECT Name FROM People WHERE Id = {id + row} AND Pin = 'hunter{row}'");
            lookup.ExecuteScalar();
        }
        using var update = new Query("UPDATE People\n  SET Seen = 1");
        await update.ExecuteNonQueryAsync(); // update
    }

    public static void Distinct(int id) => new Query($"SELECT 1 FROM Table{id}").ExecuteNonQuery();
    public static async Task Queue() => await OneConnection.GetStringAsync("/sleep/30"); // queue
    public static void Blocking() => Task.Delay(100).Wait(); // wait
    public static void Nap() => Block(60);

    public static async Task Initializing()
    {
        new Thread(() => SlowToSetUp.Touch()).Start();
        SetUpHandler.HasBegun.Wait();
        await new HttpClient(new SetUpHandler()).GetAsync("http://unused");
    }

    public static async Task Quick() => await Task.Delay(1);
    public static void Stuck() { Interlocked.Increment(ref Held); Thread.Sleep(Timeout.Infinite); } // stuck
    public static async Task Hold() { Interlocked.Increment(ref Held); await Released.Task; } // hold
    public static async Task HoldBoth() => await Task.WhenAll(Hold(), Downstream());
    static async Task Downstream() => await Http.GetStringAsync("/sleep/600000"); // downstream
    public static async Task Fail() { await Task.Yield(); throw new InvalidOperationException("expected"); }

    public static void Allocate()
    {
        for (int i = 0; i < 100; i++)
            sink = new byte[10_000 - 24];
    }

    static readonly Lazy<object[]> ballast = new(() => Enumerable.Range(0, 3_000_000).Select(i => (object)i).ToArray());

    public static async Task Collect(int id)
    {
        _ = ballast.Value;
        await Task.Delay(2);
        TimeSpan before = GC.GetTotalPauseDuration();
        if (id % 10 == 9)
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        Truth.Add("gc", (GC.GetTotalPauseDuration() - before).Ticks * 100);
    }

    static async Task Job(string name)
    {
        using var activity = new Activity(name).Start();
        await Task.Delay(60); // job
        using var step = new Activity("Step").Start();
        await Http.GetStringAsync("/sleep/20");
    }

    public static async Task Jobs()
    {
        while (true)
        {
            _ = Job("Mail.Forgotten");
            await Job("Mail.Awaited");
        }
    }
}

static class SlowToSetUp
{
    static SlowToSetUp()
    {
        SetUpHandler.HasBegun.Set();
        Thread.Sleep(2000);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Touch() { }
}

// The runtime holds up its caller while another thread is in the static constructor above.
sealed class SetUpHandler : HttpMessageHandler
{
    public static readonly ManualResetEventSlim HasBegun = new();

    protected override Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancellation)
    {
        SlowToSetUp.Touch();
        return Task.FromResult(new HttpResponseMessage());
    }
}

static class Program
{
    static WebApplication Build(string[] args)
    {
        var builder = WebApplication.CreateBuilder();
        builder.Logging.SetMinimumLevel(LogLevel.Critical);
        if (args.Contains("quiet"))
            builder.Logging.ClearProviders();
        builder.WebHost.ConfigureKestrel(kestrel =>
        {
            kestrel.Limits.Http2.MaxStreamsPerConnection = 10_000;
            kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http1);
            kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http2);
        });
        var app = builder.Build();
        app.UseExceptionHandler("/error");
        app.Use(async (context, next) =>
        {
            long start = Truth.Now;
            await next(context);
            if (context.GetEndpoint() is RouteEndpoint endpoint)
                Truth.Lap($"{context.Request.Method} {endpoint.RoutePattern.RawText}", start);
        });
        app.MapGet("/sleep/{ms}", (int ms) => Task.Delay(ms));
        app.MapGet("/error", () => "sorry");
        app.MapGet("/status/{code}", (int code) => Results.StatusCode(code));
        foreach (var handler in new Delegate[]
        {
            Handlers.Mix, Handlers.All, Handlers.Results, Handlers.Pooled, Handlers.Limited, Handlers.Timed, Handlers.Iterated, Handlers.Boxed,
            Handlers.Tail, Handlers.Sequence, Handlers.Commands, Handlers.Distinct, Handlers.Queue, Handlers.Blocking, Handlers.Quick, Handlers.Nap,
            Handlers.Stuck, Handlers.Hold, Handlers.HoldBoth, Handlers.Fail, Handlers.Allocate, Handlers.Collect,
            Handlers.FromSocket, Handlers.FromFile, Handlers.FromPipe, Handlers.Initializing,
        })
            app.MapGet($"/{handler.Method.Name.ToLowerInvariant()}{(handler.Method.GetParameters().Length > 0 ? "/{id}" : "")}", handler);
        return app;
    }

    static void Collect()
    {
        for (int turn = 0; ; turn++)
        {
            Thread.Sleep(5);
            GC.Collect(turn % 50 == 0 ? 2 : turn % 2, GCCollectionMode.Forced, blocking: turn % 100 != 0, compacting: true);
        }
    }

    static void Serve(string[] args)
    {
        var downstream = new Uri(args.FirstOrDefault(word => word.StartsWith("http")) ?? "http://unused");
        Handlers.Http = NewClient(downstream);
        Handlers.OneConnection = new HttpClient(new SocketsHttpHandler { MaxConnectionsPerServer = 1 }) { BaseAddress = downstream };
        if (args.Contains("starved"))
            ThreadPool.SetMaxThreads(Environment.ProcessorCount, Environment.ProcessorCount);
        else
            ThreadPool.SetMinThreads(16, 16);
        var app = Build(args);
        app.Start();
        if (args.Contains("jobs"))
            _ = Task.Run(Handlers.Jobs);
        if (args.Contains("collecting"))
            new Thread(Collect) { IsBackground = true }.Start();
        Console.WriteLine($"ready\n{string.Join(' ', app.Urls)}");
        for (string? line; (line = Console.ReadLine()) != null;)
        {
            if (line == "release")
                Handlers.Released.SetResult();
            if (line == "collect")
                GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
            Console.WriteLine(line == "held" ? Handlers.Held : Truth.Take());
        }
        Environment.Exit(0);
    }

    static HttpClient NewClient(Uri url) => new() { BaseAddress = url, Timeout = Timeout.InfiniteTimeSpan };

    static async Task Send(HttpClient client, bool http2, int first, int turns, string[] paths)
    {
        // Clients in lockstep would all want a core at the same moment.
        await Task.Delay(first % 4 * 37);
        for (int turn = 0; turn < turns; turn++)
        {
            // Every fifth request is the first of its connection.
            if (turn % 5 == 0 && !http2)
                client = NewClient(client.BaseAddress!);
            using var request = new HttpRequestMessage(HttpMethod.Get, paths[(first + turn) % paths.Length].Replace("#", $"{first * turns + turn}"))
            {
                Version = http2 ? HttpVersion.Version20 : HttpVersion.Version11,
                VersionPolicy = HttpVersionPolicy.RequestVersionExact,
            };
            request.Headers.Add("traceparent", $"00-ab{first * turns + turn:x30}-00000000000000ff-01");
            using var response = await client.SendAsync(request);
        }
    }

    static void Main(string[] args)
    {
        if (args is not ["send", var protocol, var url, var clients, var turns, .. var paths])
        {
            Serve(args);
            return;
        }
        HttpClient client = NewClient(new Uri(url));
        Task.WaitAll(Enumerable.Range(0, int.Parse(clients)).Select(first => Send(client, protocol == "2", first, int.Parse(turns), paths)).ToArray());
    }
}
