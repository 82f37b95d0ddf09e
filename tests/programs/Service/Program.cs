// A small JSON service. It prints its address once it listens. Given Workloads.dll, it runs that one's soak too.
var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
var app = builder.Build();
app.MapGet("/orders/{count}", async (int count) =>
{
    await Task.Yield();
    return Enumerable.Range(1, count).Select(id => new Order(id, $"item {id}", id * 1.25m)).ToList();
});
await app.StartAsync();
Console.WriteLine(app.Urls.Single());
if (args is [var workloads]) System.Reflection.Assembly.LoadFrom(workloads).EntryPoint!.Invoke(null, [new[] { "soak" }]);
else await app.WaitForShutdownAsync();

record Order(int Id, string Name, decimal Price);
