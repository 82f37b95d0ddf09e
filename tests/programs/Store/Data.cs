using Microsoft.EntityFrameworkCore;

namespace Store;

/// <summary>schema.sql has these tables and their rows.</summary>
public sealed class StoreContext(DbContextOptions<StoreContext> options) : DbContext(options)
{
    public DbSet<Customer> Customers => Set<Customer>();
    public DbSet<Product> Products => Set<Product>();
    public DbSet<Order> Orders => Set<Order>();
    public DbSet<OrderLine> OrderLines => Set<OrderLine>();
    public DbSet<Review> Reviews => Set<Review>();
}

public sealed record Customer(int Id, string Name);

public sealed record Product(int Id, string Name, decimal Price, int Stock);

public sealed record OrderLine(int Id, int OrderId, int ProductId, int Quantity);

public sealed record Order(int Id, int CustomerId)
{
    public List<OrderLine> Lines { get; } = [];
}

public sealed class Review
{
    public int Id { get; set; }
    public int OrderId { get; set; }
    public required string Text { get; set; }
}

public sealed class OrderRepository(StoreContext db)
{
    public async Task<Order> Find(int id) =>
        await db.Orders.AsNoTracking().Include(order => order.Lines).SingleOrDefaultAsync(order => order.Id == id)
        ?? throw new KeyNotFoundException($"There is no order {id}.");

    public async Task<List<int>> SalesOf(int productId) =>
        await db.OrderLines.Where(line => line.ProductId == productId)
            .OrderBy(line => line.Id).Select(line => line.Quantity).ToListAsync();
}
