namespace Store;

/// <summary>The second service.</summary>
static class Pricing
{
    const int SlowProduct = 9;

    public static WebApplication Build(WebApplicationBuilder builder)
    {
        var app = builder.Build();
        app.MapGet("/rates/{id}", async (int id) =>
        {
            await Task.Delay(id == SlowProduct ? 800 : 5);
            return 1 + id / 100m;
        });
        return app;
    }
}

sealed class PricingClient(HttpClient http)
{
    public async Task<decimal> Rate(int productId) => await http.GetFromJsonAsync<decimal>($"/rates/{productId}");
}
