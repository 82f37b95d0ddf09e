using Grpc.Core;
using Microsoft.EntityFrameworkCore;

namespace Store;

sealed class InventoryService(StoreContext db, OrderRepository orders) : Inventory.InventoryBase
{
    public override async Task<StockReply> CheckStock(StockRequest request, ServerCallContext context)
    {
        int id = request.ProductId;
        Product product = await db.Products.AsNoTracking().SingleAsync(one => one.Id == id, context.CancellationToken);
        return new StockReply { InStock = product.Stock, Demand = Forecast.Demand(await orders.SalesOf(id)) };
    }
}
