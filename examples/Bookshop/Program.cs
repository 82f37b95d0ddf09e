using Bookshop;

// A small web service that sends itself requests for a few seconds, and then stops.
var builder = WebApplication.CreateBuilder(args);
builder.Logging.SetMinimumLevel(LogLevel.Warning);
builder.WebHost.UseUrls("http://127.0.0.1:0");
builder.Services.AddSingleton<Catalog>();

var app = builder.Build();
app.MapGet("/search", Api.Search);
app.MapGet("/books/{id}", Api.ShowBook);
app.MapGet("/bestsellers", Api.Bestsellers);

await app.StartAsync();
int requests = await Customers.Visit(new Uri(app.Urls.Single()));
await app.StopAsync();
Console.WriteLine($"Answered {requests} requests.");
