// Calls and allocations that follow an inlined call in the same statement. The JIT's own record
// gives those to the inlined method.
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;

sealed class Item(long price)
{
    public long Price
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            long rounded = price;
            if (rounded > 100) rounded -= rounded % 10;
            return rounded;
        }
    }
}

static class AfterInlinedCalls
{
    static object? last;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static long Tax(long x)
    {
        for (int i = 0; i < 300; i++) x = (x * 31 + i) ^ (x >> 7);
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static long Total(List<Item> items)
    {
        long sum = 0;
        foreach (Item item in items) sum += Tax(item.Price);
        foreach (Item item in items) last = new byte[item.Price];
        return sum;
    }

    static void Main()
    {
        List<Item> items = [new(50), new(120), new(700)];
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 1000;) Total(items);
    }
}
