using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.EntityFrameworkCore;
using System.Net;

namespace Store;

/// <summary>
/// A shop's web service, or with --Role=pricing the second service that it calls. Each prints its
/// pid and addresses once it listens, and stops when its standard input ends. tests/e2e/store.py runs them.
/// </summary>
static class Program
{
    static async Task Main(string[] args)
    {
        var builder = WebApplication.CreateBuilder(args);
        builder.Logging.SetMinimumLevel(LogLevel.Warning);
        builder.Logging.AddConsole(console => console.LogToStandardErrorThreshold = LogLevel.Trace);
        builder.WebHost.ConfigureKestrel(kestrel =>
        {
            // Without TLS, a port can have only one of the two protocols.
            kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http1);
            kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http2);
        });

        await using var app = builder.Configuration["Role"] == "pricing" ? Pricing.Build(builder) : Build(builder);
        await app.StartAsync();
        Console.WriteLine($"listening {Environment.ProcessId} {string.Join(' ', app.Urls)}");
        await Console.OpenStandardInput().CopyToAsync(Stream.Null);
        await app.StopAsync();
    }

    static WebApplication Build(WebApplicationBuilder builder)
    {
        var settings = builder.Configuration;
        builder.Services.AddDbContextPool<StoreContext>(options => options.UseNpgsql(settings["Database"]));
        builder.Services.AddHttpClient<PricingClient>(http => http.BaseAddress = new Uri(settings["Pricing"]!));
        builder.Services.AddSingleton<Signer>();
        builder.Services.AddScoped<OrderRepository>();
        builder.Services.AddHostedService<RestockService>();
        builder.Services.AddControllers();
        builder.Services.AddRazorPages();
        builder.Services.AddGrpc();
        if (settings["Spans"] is { } file) builder.Services.AddTelemetry(file);

        var app = builder.Build();
        app.UseMiddleware<ErrorMiddleware>();
        app.MapControllers();
        app.MapControllerRoute("default", "{controller}/{action}/{id?}");
        app.MapRazorPages();
        app.MapGrpcService<InventoryService>();
        app.MapGet("/receipts/{id}", Receipts.Get);
        app.MapGroup("/quotes").MapGet("/{id:int}", Quotes.Get);
        app.MapGet("/diagnostics", Telemetry.Describe);
        app.MapQueries(settings["Database"]);
        app.MapTelemetrySwitch();
        return app;
    }
}

/// <summary>Answers 404 for a row that is not there.</summary>
sealed class ErrorMiddleware(RequestDelegate next)
{
    public async Task InvokeAsync(HttpContext context)
    {
        try
        {
            await next(context);
        }
        catch (KeyNotFoundException error)
        {
            await Results.NotFound(error.Message).ExecuteAsync(context);
        }
    }
}
