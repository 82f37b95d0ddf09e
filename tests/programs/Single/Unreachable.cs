// Small methods, some of which are inlined where no probe can reach them. For each line of input,
// those in Order and Exact are called ten times. Threads call the others without end.
using System;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Text.Json;
using System.Threading;

public sealed class Order
{
    readonly int quantity = 3;

    public int Quantity => quantity;
    public int Weight => Missed.Nested(quantity);

    public int Price
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        get => Exact.BehindACall(quantity);
    }
}

public interface IStep
{
    long Advance(long total);
}

public sealed class Step : IStep
{
    public long Advance(long total) => total + 3;
}

public static class Guessed
{
    public static long InDelegate(long x) => x + 8;
    public static long InStatic(long x) => x + 9;
}

public sealed class Other : IStep
{
    public long Advance(long total) => Guessed.InStatic(total);
}

public static class Missed
{
    public static int Nested(int x) => x + 1;
    public static int InLambda(int x) => x + 2;
    public static long InLoop(long x) => x * 3 + 1;
    public static long InBusyLoop(long x) => x * 5 + 1;
    public static int InPlugin(int x) => x + 3;
}

public static class Exact
{
    public static int BehindACall(int x) => x + 4;
    public static long InFinishedLoop(long x) => x + 5;
    public static int Plain(int x) => x + 6;
    public static int NeverCalled(int x) => x + 7;

    // Too large to be worth inlining, though no rule forbids it.
    public static string Spell(int x) =>
        string.Concat(Math.Abs(x).ToString(), x.ToString("x"), x.ToString("d"), x.ToString("n"))
            .Trim().ToUpperInvariant().Replace("A", "B").PadLeft(20).Trim().ToLowerInvariant();
}

public static class Program
{
    static long total;
    static volatile IStep step = new Step();
    static volatile Func<long, long> next = x => Guessed.InDelegate(x);
    static readonly IStep other = new Other();
    static readonly CountdownEvent warm = new(2);

    static void Loops()
    {
        for (long i = 0; i < 200_000; i++)
            total += Exact.InFinishedLoop(i);
        for (long i = 0; ; i++)
        {
            total += Missed.InLoop(i); // in the loop
            if (i == 200_000)
                warm.Signal();
            if (i > 200_000)
                Thread.Sleep(5);
        }
    }

    static void LoopsWithoutWaiting()
    {
        for (long i = 0; ; i++)
        {
            total += Missed.InBusyLoop(step.Advance(i)) + next(i) + other.Advance(i);
            if (i == 2_000_000)
                warm.Signal();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Work(Func<int, string> compiled, Func<int, int> plugin)
    {
        for (int i = 0; i < 10; i++)
        {
            JsonSerializer.Serialize(new Order());
            compiled(i);
            plugin(i);
            total += Exact.Plain(i) + Exact.InFinishedLoop(i);
        }
        total += Missed.InLambda(0);
    }

    static void Main(string[] args)
    {
        Expression<Func<int, string>> expression = x => Exact.Spell(Missed.InLambda(x));
        Func<int, string> compiled = expression.Compile();
        Func<int, int> plugin = new AssemblyLoadContext(null, isCollectible: true)
            .LoadFromAssemblyPath(args[0]).GetType("Plugin")!.GetMethod("Run")!
            .CreateDelegate<Func<int, int>>();
        new Thread(Loops) { IsBackground = true }.Start();
        if (args.Length > 1)
            new Thread(LoopsWithoutWaiting) { IsBackground = true }.Start();
        else
            warm.Signal();
        warm.Wait();
        Work(compiled, plugin);
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            Work(compiled, plugin);
            Console.WriteLine("done");
        }
    }
}
