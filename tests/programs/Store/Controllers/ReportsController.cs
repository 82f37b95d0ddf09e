using Microsoft.AspNetCore.Mvc;
using Microsoft.EntityFrameworkCore;

namespace Store;

/// <summary>Has no route attributes, so both actions share the conventional route's template.</summary>
public sealed class ReportsController(StoreContext db, OrderRepository orders) : Controller
{
    public async Task<IActionResult> Demand(int id) => Json(Forecast.Demand(await orders.SalesOf(id)));

    public async Task<IActionResult> Turnover(int id)
    {
        Product product = await db.Products.AsNoTracking().SingleAsync(one => one.Id == id);
        return Json(product.Price * Forecast.Demand(await orders.SalesOf(id)));
    }
}
