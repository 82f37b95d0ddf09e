// A web service that, for each line of input, requests each of its endpoints a few times.
using System;
using System.Linq;
using System.Net.Http;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Mvc;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

[ApiController]
public class OrdersController : ControllerBase
{
    readonly string owner = "Ann";

    [HttpGet("/orders/{id}")]
    public async Task<string> Get(int id)
    {
        if (id % 2 == 0)
            await Task.Delay(30);
        return $"order {id} of {owner}";
    }

    [HttpGet("/lost/{id}")]
    public async Task<int> Find(int id, string? unused)
    {
        await Task.Yield();
        throw new InvalidOperationException($"no order {id}");
    }

    [HttpGet("/twice/{id}")]
    public int Twice(int id) => 2 * id;
}

static class Prices
{
    public static async Task<int> Quote(int id)
    {
        await Task.Yield();
        return Tax(id);
    }

    public static int Tax(int id) => id + 100;

    public static int Round(int id) => id / 2 * 2;
}

static class Program
{
    static async Task Main()
    {
        var builder = WebApplication.CreateBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddControllers();
        var app = builder.Build();
        app.MapControllers();
        app.MapGet("/quote/{id}", Prices.Quote);
        app.MapGet("/round/{id}", Prices.Round);
        app.MapGet("/stock/{id}", async (int id) => await Prices.Quote(id) + 1);
        await app.StartAsync();
        var handler = new SocketsHttpHandler { UseProxy = false };
        using var client = new HttpClient(handler) { BaseAddress = new Uri(app.Urls.First()) };
        for (string state = "ready"; state == "ready" || Console.ReadLine() != null; state = "done")
        {
            foreach (string route in new[] { "orders", "lost", "twice", "quote", "round", "stock" })
                for (int id = 0; id < 4; id++)
                    (await client.GetAsync($"/{route}/{id}")).Dispose();
            Console.WriteLine(state);
        }
    }
}
