namespace Store;

static class Receipts
{
    public static async Task<IResult> Get(int id, OrderRepository orders, Signer signer)
    {
        Order order = await orders.Find(id);
        int items = order.Lines.Sum(line => line.Quantity);
        return Results.Ok(new { order.Id, items, Signature = signer.Sign($"{order.Id}:{items}") });
    }
}

static class Quotes
{
    public static async Task<IResult> Get(int id, OrderRepository orders, PricingClient pricing)
    {
        Task<List<int>> sales = orders.SalesOf(id);
        Task<decimal> rate = pricing.Rate(id);
        await Task.WhenAll(sales, rate);
        return Results.Ok(new { id, Price = await rate * Forecast.Demand(await sales) });
    }
}
