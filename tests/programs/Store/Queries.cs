using Microsoft.Data.Sqlite;
using Microsoft.EntityFrameworkCore;
using Npgsql;

namespace Store;

/// <summary>Routes that do nothing but use a database, each in another way.</summary>
static class Queries
{
    const string LocalDatabase = "Data Source=local.db";
    const string SlowSum =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000) SELECT sum(i) AS Value FROM n";

    static NpgsqlDataSource usualPool = null!;
    static NpgsqlDataSource poolOfOne = null!;

    public static void MapQueries(this WebApplication app, string? database)
    {
        usualPool = NpgsqlDataSource.Create(database!);
        poolOfOne = NpgsqlDataSource.Create($"{database};Maximum Pool Size=1");
        var queries = app.MapGroup("/queries");
        queries.MapGet("/customer/{id}", Customer);
        queries.MapGet("/plain", Plain);
        queries.MapGet("/synchronous", Synchronous);
        queries.MapGet("/batch", Batch);
        queries.MapGet("/raw", Raw);
        queries.MapGet("/one-connection", OneConnection);
        queries.MapGet("/sqlite", Sqlite);
        queries.MapGet("/sqlite-raw", SqliteRaw);
    }

    static async Task<Customer> Customer(int id, StoreContext db) =>
        await db.Customers.AsNoTracking().SingleAsync(one => one.Id == id);

    static async Task Plain()
    {
        await using var command = usualPool.CreateCommand("SELECT pg_sleep(0.05), 'hunter2'");
        await command.ExecuteNonQueryAsync(); // plain
    }

    static void Synchronous()
    {
        using var connection = usualPool.OpenConnection();
        using var command = new NpgsqlCommand("SELECT pg_sleep(0.05) AS synchronous", connection);
        command.ExecuteNonQuery(); // synchronous
    }

    static async Task Batch()
    {
        await using var batch = usualPool.CreateBatch();
        batch.BatchCommands.Add(new("SELECT pg_sleep(0.05) AS batch"));
        await batch.ExecuteNonQueryAsync(); // batch
    }

    static async Task Raw(StoreContext db) =>
        await db.Database.ExecuteSqlRawAsync("SELECT pg_sleep(0.05) AS raw"); // raw

    static async Task OneConnection()
    {
        await using var connection = await poolOfOne.OpenConnectionAsync(); // open
        await using var command = new NpgsqlCommand("SELECT pg_sleep(0.03) AS holding", connection);
        await command.ExecuteNonQueryAsync(); // holding
    }

    static async Task Sqlite()
    {
        await using var connection = new SqliteConnection(LocalDatabase);
        await connection.OpenAsync();
        await using var command = new SqliteCommand(SlowSum, connection);
        await command.ExecuteScalarAsync(); // sqlite
    }

    static async Task SqliteRaw()
    {
        await using var db = new DbContext(new DbContextOptionsBuilder().UseSqlite(LocalDatabase).Options);
        await db.Database.SqlQueryRaw<long>(SlowSum).ToListAsync(); // through EF Core
    }
}
