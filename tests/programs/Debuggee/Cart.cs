namespace Shop;

enum Status { Open, Paid }

record struct Line(string Name, decimal Price, int Count);

sealed class Order
{
    public int Id { get; init; }
    public Status Status;
    public List<Line> Lines = [];
    public Dictionary<string, int> Stock = new() { ["tea"] = 2 };
    public Order? Previous = null;
    public int Size => Lines.Count;
}

sealed class Cart(string owner)
{
    const string Currency = "€";
    public static int Limit = 100;
    static DateOnly Opened { get; } = new(2020, 2, 29);
    [ThreadStatic] static int visits;
    int calls;

    static decimal Cost(Line line)
    { // cost
        decimal cost = line.Price * line.Count; // multiply
        return cost; // return cost
    } // cost ends

    public decimal Total(Order order, int discount, ref string note)
    { // total
        decimal sum = 0; // first
        // no code
        for (int i = 0; i < order.Lines.Count; i++) // loop
            sum += Cost(order.Lines[i]); // add
        calls++; // count
        note = string.Concat(owner, Currency); // framework
        return sum - discount; // return
    } // total ends

    public static void Checkout()
    {
        var order = new Order { Id = 7, Status = Status.Paid, Lines = [new("tea", 2.50m, 2), new("Größe", 1m, 1), new("jam", 9.75m, 4)] };
        var cart = new Cart("Ann");
        Span<Line> lines = order.Lines.ToArray().AsSpan(1);
        string note = "none";
        visits = Opened.Day;
        for (int discount = 0; discount < 3; discount++)
            Console.WriteLine(cart.Total(order, discount, ref note)); // call total
        GC.KeepAlive(lines[0].Name + visits); // checked out
    }
}

sealed class Box<T>(T item)
{
    static int opened;

    public U Open<U>(Func<T, U> read)
    {
        opened++;
        U result = read(item); // read
        return result; // opened
    }
}

static class Generics
{
    public static void Run()
    {
        new Box<int>(5).Open(number => (number, "five"));
        new Box<string>("abc").Open(text => text.Length);
        new Box<string>("de").Open(text => new[] { text });
    }
}

static class Closures
{
    static IEnumerable<int> Squares(int limit)
    {
        for (int n = 1; n <= limit; n++)
            yield return n * n; // yield
    }

    public static void Run(int factor = 2)
    {
        int offset = 10;
        factor++;
        int sum = Squares(2).Sum(square => // query
        { // lambda
            return square * factor + offset; // in lambda
        });
        int Add(int more)
        {
            return sum + more; // in local function
        }
        Console.WriteLine(Add(1)); // queried
    }
}
