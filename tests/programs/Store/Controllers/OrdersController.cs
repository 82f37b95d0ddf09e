using Microsoft.AspNetCore.Mvc;
using Microsoft.EntityFrameworkCore;

namespace Store;

[ApiController]
[Route("orders")]
public sealed class OrdersController(StoreContext db, OrderRepository orders, Signer signer) : ControllerBase
{
    [HttpGet("{id}")]
    public async Task<IActionResult> Get(int id)
    {
        Order order = await orders.Find(id);
        var signatures = new List<string>();
        foreach (OrderLine line in order.Lines.OrderBy(line => line.Id))
        {
            signatures.Add(signer.Sign($"{line.ProductId}:{line.Quantity}"));
        }
        return Ok(new { order.Id, signatures });
    }

    /// <summary>Makes the common mistake of one more query for each of its 40 rows.</summary>
    [HttpGet]
    public async Task<IActionResult> List()
    {
        var rows = new List<object>();
        foreach (Order order in await db.Orders.AsNoTracking().OrderBy(order => order.Id).Take(40).ToListAsync())
        {
            Customer customer = await db.Customers.AsNoTracking().SingleAsync(one => one.Id == order.CustomerId);
            rows.Add(new { order.Id, customer.Name });
        }
        return Ok(rows);
    }

    [HttpPost("{id}/reviews")]
    public async Task<IActionResult> Review(int id, [FromBody] string text)
    {
        Order order = await orders.Find(id);
        db.Reviews.Add(new Review { OrderId = order.Id, Text = text });
        await db.SaveChangesAsync();
        return Accepted(new { Reorder = Forecast.Demand(await orders.SalesOf(order.Lines.Min(line => line.ProductId))) });
    }
}
