// Async methods of each shape, which are called once for each line of input.
using System;
using System.Threading;
using System.Threading.Tasks;

readonly record struct Price(decimal Amount, string Currency);

sealed class Shop
{
    readonly string currency = "EUR";

    public async Task<Price> Total(int quantity, string city)
    {
        int price = quantity * 3;
        await Task.Delay(40).ConfigureAwait(false);
        GC.Collect();
        if (quantity == 2) // after the await
            throw new ArgumentException($"{city} {price}");
        return new Price(price + await Tax(quantity), currency);
    }

    static async ValueTask<T> Tax<T>(T quantity)
    {
        await Task.Yield();
        Log();
        return quantity;
    }

    static void Log() => Thread.Sleep(1);

    Task<Price> Forward(int quantity) => Total(quantity, "Lyon");

    public async Task Run()
    {
        for (int quantity = 1; quantity <= 3; quantity++)
        {
            try
            {
                await Forward(quantity);
            }
            catch (ArgumentException)
            {
            }
        }
    }
}

static class Program
{
    static void Main()
    {
        new Shop().Run().Wait();
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            new Shop().Run().Wait();
            Console.WriteLine("done");
        }
    }
}
