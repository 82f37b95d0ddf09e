using Microsoft.AspNetCore.Mvc.RazorPages;
using Microsoft.EntityFrameworkCore;

namespace Store;

public sealed class ProductsModel(StoreContext db, OrderRepository orders) : PageModel
{
    public Product Product { get; private set; } = null!;
    public int UsualQuantity { get; private set; }

    public async Task OnGetAsync(int id)
    {
        Product = await db.Products.AsNoTracking().SingleAsync(one => one.Id == id);
        UsualQuantity = Forecast.Demand(await orders.SalesOf(id));
    }
}
