using System.Runtime.CompilerServices;
using System.Text.Json;
using Workloads;

namespace Shop;

enum Status : byte { Open, Paid, Shipped = 200 }

[Flags]
enum Wrapping { None = 0, Box = 1, Ribbon = 2, Card = 8 }

record struct Point(int X, int Y);

struct Odd(byte a, byte b, byte c)
{
    public byte A = a, B = b, C = c;
}

record Line(string Item, decimal Price);

class Entity
{
    protected readonly long id = 7;
}

class Order : Entity
{
    public string City { get; init; } = "Lyon";
    public Status Status = Status.Paid;
    public List<Line> Lines = [new("tea", 4.50m), new("cup", 12m)];
    public Order? Next;
    public (int, string) Pair = (1, "one");
    public KeyValuePair<Line, Point>? Best = new(new("pot", 30m), new(1, 2));
    public JsonElement Foreign = default;
    public int Trap => throw new InvalidOperationException($"a getter of {id} ran");

    public override string ToString() => Trap.ToString();
}

class Cart(string owner)
{
    int calls;

    public int Calls => calls;

    public decimal Total(int quantity, string city)
    {
        calls++;
        if (quantity == 3) Thread.Sleep(80);
        if (quantity == 7) throw new ArgumentException($"{owner} wants too many");
        quantity *= 2;
        return quantity * 1.25m + city.Length;
    }

    public int Add(int count) => calls += count;

    public int Add(string item, long count) => calls += item.Length + (int)count;
}

struct Box<T>(T content)
{
    public readonly (T, TOther) With<TOther>(TOther other) => (content, other);
}

/// <summary>Methods whose arguments and results the tests know.</summary>
static unsafe class Values
{
    static void Primitives(bool yes, char letter, sbyte tiny, ushort small, int plain, long least, ulong most, float single, double twice, double nan, nint native, int* pointer) { }

    static void Texts(string plain, string? none, string odd, string endless, ReadOnlySpan<char> slice) { }

    static void Framework(decimal price, DateTime utc, DateTimeOffset there, TimeSpan wait, DateOnly day, Guid id, int? some, int? none) { }

    static void Enums(Status known, Status unknown, Wrapping flags, object boxed) { }

    static void Collections(int[] many, Odd[] structs, int[,] grid, List<string> list, Dictionary<string, Point> map, HashSet<int> set, Span<Point> span, int[] empty) { }

    static Order Objects(Order order)
    {
        order.Status = Status.Shipped;
        return order;
    }

    static bool References(ref int counter, out string name, in Point corner, ref Point nowhere, ref string pastTheEnd)
    {
        counter++;
        name = "set";
        return true;
    }

    static ref long First(long[] numbers) => ref numbers[0];

    static T Same<T>(T value) => value;

    public static void Run()
    {
        Primitives(true, 'é', -5, 65535, -123456, long.MinValue, ulong.MaxValue, 0.1f, 1e100, double.NaN, -1, (int*)0x1234);
        Texts("Lyon", null, "\"é😀\"\n\0\u001b[2J\ud800", new string('x', 100_000), "a slice".AsSpan(2));
        Framework(-1234.50m, new DateTime(2024, 2, 29, 13, 5, 9, 120, DateTimeKind.Utc), new DateTimeOffset(2000, 12, 31, 23, 0, 0, TimeSpan.FromMinutes(-210)),
            -new TimeSpan(1, 2, 3, 4), new DateOnly(1900, 3, 1), new Guid("00112233-4455-6677-8899-aabbccddeeff"), 5, null);
        Enums(Status.Shipped, (Status)9, Wrapping.Box | Wrapping.Card, Status.Open);
        var map = new Dictionary<string, Point> { ["gone"] = default, ["a"] = new(1, 2) };
        map.Remove("gone");
        Collections([.. Enumerable.Range(0, 1000)], [new(1, 2, 3), new(4, 5, 6)], new[,] { { 1, 2, 3 }, { 4, 5, 6 } }, ["a", "b"], map, [4, 5], stackalloc Point[] { new(3, 4) }, []);
        var order = new Order();
        order.Next = order;
        Objects(order);
        int counter = 41;
        nint garbage = 0x1230;
        References(ref counter, out _, new Point(8, 9), ref Unsafe.AsRef<Point>((void*)8), ref Unsafe.As<nint, string>(ref garbage));
        First([6]) = 1;
        Work.Sink += Same(5) + Same("five").Length + Same(new Point(5, 6)).X + new Box<string>("in").With(2.5).Item1.Length;
    }
}

static class Checkout
{
    static void Buy(Cart cart, int quantity, string city)
    {
        try { cart.Total(quantity, city); } // buys
        catch (ArgumentException) { Work.Sink++; }
    }

    public static void Run()
    {
        var cart = new Cart("Ann");
        for (int quantity = 1; quantity <= 8; quantity++) Buy(cart, quantity, quantity % 2 == 0 ? "Lyon" : "Paris");
        Work.Sink += cart.Add(2) + cart.Add("tea", 3) + cart.Calls;
    }
}

static class Awaiting
{
    static async Task<string> Fetch(int id, int ms)
    {
        if (ms > 0) await Task.Delay(ms);
        if (id == 2) throw new TimeoutException("no answer");
        GC.Collect();
        if (ms > 0) await Task.Yield();
        return $"order {id}";
    }

    static async Task Save(string name) => await Task.Delay(name.Length * 10);

    static async ValueTask<T> Wrap<T>(T value)
    {
        await Task.Yield();
        return value;
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    static async ValueTask<int> Pooled(int n)
    {
        await Task.Yield();
        return n + 1;
    }

    static async void Forget(ManualResetEventSlim done)
    {
        await Task.Delay(30);
        done.Set();
    }

    static Task<string> Pass(int id) => Fetch(id, 10);

    static async Task<int> Twice(int n)
    {
        await Task.Yield();
        if (n % 100 == 0) GC.Collect(0, GCCollectionMode.Forced, true, true);
        await Task.Yield();
        return 2 * n;
    }

    public static void Run()
    {
        Task[] all = [Fetch(0, 0), Fetch(1, 120), Fetch(2, 60), Save("cart"), Wrap("text").AsTask(), Wrap(new Point(1, 2)).AsTask()];
        Task.WhenAll(all).ContinueWith(_ => { }).Wait();
        for (int i = 0; i < 3; i++) Work.Sink += Pooled(i).AsTask().Result;
        var done = new ManualResetEventSlim();
        Forget(done);
        done.Wait();
        Pass(3).Wait();
    }

    public static void Crowd() => Task.WaitAll([.. Enumerable.Range(0, 3000).Select(n => Task.Run(() => Twice(n)))]);
}

static class Lines
{
    static int Sum(int[] prices, string label)
    {
        int total = 0;
        for (int i = 0; i < prices.Length; i++)
        {
            // before the statement
            total += prices[i]; // sums
        }
        int factor = label.Length;
        Func<int, int> scale = x =>
        {
            return x * factor; // scales
        };
        try { throw new FormatException("bad"); }
        catch (FormatException error)
        {
            total += error.Message.Length; // handles
            Work.Sink += error.HResult;
        }
        return scale(total);
    }

    static async Task<int> Later(int id)
    {
        for (int early = 0; early < 1; early++) await Task.Yield();
        string name = $"order {id}";
        await Task.Yield();
        return name.Length + id; // resumes
    }

    public static void Run() => Console.WriteLine(Sum([5, 7, 9], "ab") + Later(4).Result);
}

static class Storm
{
    static int Inspect(Order order, string text, ref Point point, object[] things) => order.Lines.Count + text.Length + point.X + things.Length;

    /// <summary>Arguments that other threads change, and that collections move, all the time.</summary>
    public static void Run()
    {
        var shared = new Order();
        var points = new Point[1];
        var threads = Enumerable.Range(0, 3).Select(n => Work.Start(() =>
        {
            for (int i = 0; i < 40_000; i++)
            {
                shared.Lines = [new($"item {i}", i)];
                shared.Next = i % 2 == 0 ? new Order() : null;
                Work.Sink += Inspect(shared, $"text {i}", ref points[0], [i, new byte[i % 500], $"text {i}"]);
                if (i % 400 == n) GC.Collect(i / 400 % 3, GCCollectionMode.Forced, true, true);
            }
        })).ToList();
        threads.ForEach(thread => thread.Join());
    }
}

static class Late
{
    static int Hold(object thing) => thing.GetHashCode();

    [MethodImpl(Work.Kept)]
    public static void Load(bool collectible)
    {
        var context = new System.Runtime.Loader.AssemblyLoadContext(null, collectible);
        var plugin = context.LoadFromAssemblyPath($"{Native.Folder}/Plugin.dll");
        var entry = plugin.GetType("Plugin.Entry")!;
        entry.GetMethod("Run")!.Invoke(null, [3]);
        try { entry.GetMethod("Fail")!.Invoke(null, []); }
        catch (System.Reflection.TargetInvocationException) { Work.Sink++; }
        Work.Sink += Hold(Array.CreateInstance(plugin.GetType("Plugin.Token")!, 1));
        if (collectible) context.Unload();
    }

    public static void Churn()
    {
        for (int i = 0; i < 20; i++)
        {
            Load(collectible: true);
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }
}
