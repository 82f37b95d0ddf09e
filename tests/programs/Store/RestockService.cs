using System.Diagnostics;

namespace Store;

/// <summary>Work that no request asks for. Each turn is a trace of its own.</summary>
sealed class RestockService(IServiceScopeFactory scopes, ILogger<RestockService> log) : BackgroundService
{
    const string ActivityName = "Restock";

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        using var timer = new PeriodicTimer(TimeSpan.FromMilliseconds(100));
        for (int turn = 0; await timer.WaitForNextTickAsync(stopping); turn++)
        {
            await Restock(1 + turn % 10);
        }
    }

    async Task Restock(int productId)
    {
        // A source starts no activity unless something listens, and the log wants a trace id anyway.
        using var activity = Telemetry.Source.StartActivity(ActivityName) ?? new Activity(ActivityName).Start();
        await using var scope = scopes.CreateAsyncScope();
        var orders = scope.ServiceProvider.GetRequiredService<OrderRepository>();
        int demand = Forecast.Demand(await orders.SalesOf(productId));
        log.LogInformation("Ordering {Demand} of product {Product}", demand, productId);
    }
}
