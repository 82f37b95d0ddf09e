// A web service with ordinary problems. With the argument `fixed`, it has their remedies instead.
// It calls the service whose address is in UPSTREAM, which is a second copy of itself.
using System;
using System.Linq;
using System.Net.Http;
using System.Security.Cryptography;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Logging;

static class Shop
{
    static readonly bool IsFixed = Environment.GetCommandLineArgs() is [_, "fixed"];
    static readonly string? Upstream = Environment.GetEnvironmentVariable("UPSTREAM");
    static readonly HttpClient Client = new();
    static readonly HttpClient Narrow = new(new SocketsHttpHandler { MaxConnectionsPerServer = IsFixed ? 64 : 1 });

    static async Task<string> Basket()
    {
        string all = "";
        for (int item = 0; item < (IsFixed ? 1 : 15); item++) all += await Client.GetStringAsync($"{Upstream}/prices/{item}");
        return all;
    }

    static async Task<string> Stock()
    {
        Task<string> answer = Client.GetStringAsync($"{Upstream}/stock");
        return IsFixed ? await answer : answer.Result;
    }

    static async Task<string> Dashboard()
    {
        if (IsFixed)
            return string.Concat(await Task.WhenAll(Client.GetStringAsync($"{Upstream}/stock"), Client.GetStringAsync($"{Upstream}/news"), Client.GetStringAsync($"{Upstream}/weather")));
        string stock = await Client.GetStringAsync($"{Upstream}/stock");
        string news = await Client.GetStringAsync($"{Upstream}/news");
        return stock + news + await Client.GetStringAsync($"{Upstream}/weather");
    }

    static async Task<string> Ship() => await Narrow.GetStringAsync($"{Upstream}/stock");

    static int payments;

    static async Task<string> Pay()
    {
        bool hasFailed = Interlocked.Increment(ref payments) % 20 == 0;
        if (hasFailed) await Task.Delay(IsFixed ? 1 : 600);
        return await Client.GetStringAsync($"{Upstream}/stock");
    }

    static readonly SemaphoreSlim Turn = new(IsFixed ? 64 : 1);

    static async Task<string> Book()
    {
        await Turn.WaitAsync();
        try { return await Client.GetStringAsync($"{Upstream}/stock"); }
        finally { Turn.Release(); }
    }

    static Regex? pattern;

    static bool Search()
    {
        if (!IsFixed || pattern == null) pattern = new Regex(@"^[a-z]+\d{2,5}(-\w+|\.\d+)*$", RegexOptions.Compiled);
        return pattern.IsMatch("isbn978-0");
    }

    static byte[]? key;

    static int Sign()
    {
        if (!IsFixed || key == null) key = Rfc2898DeriveBytes.Pbkdf2("secret"u8, "salt"u8, 10_000, HashAlgorithmName.SHA256, 32);
        return HMACSHA256.HashData(key, "receipt"u8).Length;
    }

    static void Main()
    {
        var builder = WebApplication.CreateBuilder();
        builder.Logging.SetMinimumLevel(LogLevel.Critical);
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        var app = builder.Build();
        app.MapGet("/prices/{item}", (int item) => item);
        foreach (string slow in new[] { "/stock", "/news", "/weather" }) app.MapGet(slow, () => Task.Delay(30));
        foreach (var handler in new Delegate[] { Basket, Stock, Dashboard, Ship, Pay, Book, Search, Sign })
            app.MapGet($"/shop/{handler.Method.Name.ToLowerInvariant()}", handler);
        app.StartAsync().Wait();
        Console.WriteLine($"ready\n{app.Urls.Single()}");
        Console.In.ReadToEnd();
    }
}
