// Each kind of member calls Mark, which prints how a stack trace and reflection spell its caller.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading.Tasks;

namespace Shop;

interface IPay
{
    void Pay(decimal amount);
}

class Refused<T> : Exception { }

class Repo<TItem>
{
    public void Save(TItem item, TItem[] others) => Program.Mark();

    public class Cursor
    {
        public void Next<TKey>(Dictionary<TKey, TItem> index)
            where TKey : notnull => Program.Mark();
    }
}

class Cart : IPay
{
    public Cart() => Program.Mark();

    public int this[int line] => Program.Mark();

    public static Cart operator -(Cart cart) => Program.Mark() > 0 ? cart : cart;

    void IPay.Pay(decimal amount) => Program.Mark();

    public int Add(int count) => Program.Mark();

    public int Add(int? count) => Program.Mark();

    public int Add(out int count) => count = Program.Mark();

    public int Add(string? note, params (int, long)[] pairs) => Program.Mark();

    public async Task Load(List<string> names)
    {
        await Task.Yield();
        Program.Mark();
    }

    public IEnumerable<int> Items(int most)
    {
        yield return Program.Mark();
    }

    public int Total(int extra)
    {
        Func<int, int> first = more => Program.Mark() + more;
        Func<int, int> second = more => Program.Mark() - more;
        return first(1) + second(2) + Round(3);

        int Round(long cents) => Program.Mark() + extra;
    }
}

static class Program
{
    public static int Mark()
    {
        var method = new StackFrame(1).GetMethod()!;
        string line = new StackTrace(1, true).ToString().Split('\n')[0];
        Console.WriteLine($"{line}\t{method.DeclaringType!.FullName}.{method.Name}");
        return 1;
    }

    static void Main()
    {
        var cart = -new Cart();
        _ = cart[0];
        ((IPay)cart).Pay(1);
        cart.Add(1);
        cart.Add((int?)1);
        cart.Add(out _);
        cart.Add("note");
        cart.Load(new()).Wait();
        _ = cart.Items(1).ToList();
        cart.Total(1);
        new Repo<int>().Save(1, []);
        new Repo<string>.Cursor().Next<long>(new());
        try
        {
            throw new Refused<int>();
        }
        catch (Refused<int>) { }
    }
}
