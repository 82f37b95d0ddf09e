// A small JSON service. It prints its address once it listens. Given Workloads.dll, it runs that one's soak too.
var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
// With a logger, as most services have, ASP.NET Core starts an activity for each request.
if (builder.Configuration["WithLogger"] != null) builder.Logging.SetMinimumLevel(LogLevel.Warning).AddConsole();
builder.WebHost.UseUrls("http://127.0.0.1:0");
var app = builder.Build();
app.MapGet("/orders/{count}", async (int count) =>
{
    await Task.Yield();
    return Enumerable.Range(1, count).Select(id => new Order(id, $"item {id}", id * 1.25m)).ToList();
});
app.MapGet("/layers/{depth}", Layers.Fetch);
app.MapTelemetrySwitch();
await app.StartAsync();
Console.WriteLine(app.Urls.Single());
if (args is [var workloads]) System.Reflection.Assembly.LoadFrom(workloads).EntryPoint!.Invoke(null, [new[] { "soak" }]);
else await app.WaitForShutdownAsync();

record Order(int Id, string Name, decimal Price);

/// <summary>Has as many awaiting callers as middleware, filters and a repository give a real handler.</summary>
static class Layers
{
    public static async Task<string> Fetch(int depth)
    {
        if (depth > 0) return await Fetch(depth - 1);
        await Task.Yield();
        return System.Text.Json.JsonSerializer.Serialize(Enumerable.Range(1, 100).Select(Item));
    }

    static Order Item(int id) => new(id, $"item {id}", id * 1.25m);
}
