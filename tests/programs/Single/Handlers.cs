// A web service whose handlers block on tasks, throw or compute. Each line of input has paths, which
// it requests from itself four times each.
using System;
using System.Linq;
using System.Linq.Expressions;
using System.Net.Http;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Mvc;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

public static class Stock
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static async Task<int> Count()
    {
        await Task.Delay(100);
        return 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Mark()
    {
        try { throw new InvalidOperationException(); }
        catch (InvalidOperationException) { return 1; }
    }
}

public class OrdersController : ControllerBase
{
    [HttpGet("/blocks/action")]
    public int Blocks() => Stock.Count().Result;

    [HttpGet("/marks/small")]
    public int Small() => Stock.Mark();

    [HttpGet("/marks/called")]
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Called() => Stock.Mark() + 1;

    [HttpGet("/marks/async")]
    public async Task<int> Awaits() => Stock.Mark() + await Task.FromResult(1);
}

public record Sku(int Number)
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool TryParse(string? text, out Sku sku)
    {
        sku = new Sku(Stock.Mark());
        return true;
    }
}

public class Receipt
{
    public int Total { [MethodImpl(MethodImplOptions.NoInlining)] get => Stock.Mark(); }
}

public static class Program
{
    static void Map(WebApplication app)
    {
        app.MapGet("/blocks/lambda", () => Stock.Count().Result);
        app.MapGet("/marks/lambda/{id}", (int id) => Stock.Mark() + id);
        app.MapGet("/marks/filtered", () => Stock.Mark()).AddEndpointFilter(Filter);
        app.MapGet("/marks/parsed/{sku}", (Sku sku) => Stock.Mark() + sku.Number);
        app.MapGet("/marks/written", () => new Receipt());
        app.MapGet("/marks/expression", Compiled);
        app.MapGet("/spins", () =>
        {
            long sum = 0;
            for (int i = 1; i < 100_000_000; i++)
                sum += 1_000_000_007 % i;
            return sum;
        });
    }

    static ValueTask<object?> Filter(EndpointFilterInvocationContext call, EndpointFilterDelegate next) =>
        next(call);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Compiled() => expression(1) + 1;

    static readonly Func<int, int> expression =
        ((Expression<Func<int, int>>)(x => Stock.Mark() + x)).Compile();

    static void Compact()
    {
        for (; ; Thread.Sleep(2))
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
    }

    static async Task Main(string[] warmUp)
    {
        var builder = WebApplication.CreateBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddControllers();
        var app = builder.Build();
        app.MapControllers();
        Map(app);
        await app.StartAsync();
        var handler = new SocketsHttpHandler { UseProxy = false };
        using var client = new HttpClient(handler) { BaseAddress = new Uri(app.Urls.First()) };
        foreach (string path in warmUp)
            await client.GetStringAsync(path);
        // The agent may not look up an old address once the runtime has freed any dynamic method.
        for (int turn = 0; turn < 4; turn++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        if (Environment.GetEnvironmentVariable("COMPACTS") != null)
            new Thread(Compact) { IsBackground = true }.Start();
        Console.WriteLine("ready");
        while (Console.ReadLine() is string paths)
        {
            foreach (string path in paths.Split(' '))
                await Task.WhenAll(Enumerable.Range(0, 4).Select(_ => client.GetStringAsync(path)));
            Console.WriteLine("done");
        }
    }
}
