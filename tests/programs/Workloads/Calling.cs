using System.Diagnostics;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using Workloads;

namespace Traced;

/// <summary>Calls of every shape, in known numbers.</summary>
static class Calls
{
    static int Tiny(int x) => x + 1;

    static int Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static int CountDown(int n, int sum) => n == 0 ? sum : CountDown(n - 1, sum + n);

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static bool IsEven(int n) => n == 0 || IsOdd(n - 1);

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static bool IsOdd(int n) => n != 0 && IsEven(n - 1);

    static void Throws(int depth)
    {
        if (depth == 0) throw new InvalidOperationException();
        Throws(depth - 1);
    }

    static void CleansUp()
    {
        try { Throws(2); }
        finally { InFinally(); }
    }

    static void InFinally() => Work.Sink++;

    static void InCatch() => Work.Sink++;

    static void AfterCatch() => Work.Sink++;

    static void Catches()
    {
        try { CleansUp(); }
        catch (InvalidOperationException) { InCatch(); }
        AfterCatch();
    }

    static T Same<T>(T value) => value;

    static int Overloaded(int x) => x;

    static int Overloaded(string x) => x.Length;

    static IEnumerable<int> Yields()
    {
        for (int i = 0; i < 3; i++) yield return Tiny(i);
    }

    static async Task<int> Awaits()
    {
        await Task.Yield();
        return Tiny(1);
    }

    /// <summary>Every register that carries an argument or a result has to survive the hooks.</summary>
    static (double, long) Mixes(long a, double b, long c, double d, long e, double f, long g, double h, long i, double j, long k,
        double l, long m, double n, double o, double p) => (b + 2 * d + 3 * f + 4 * h + 5 * j + 6 * l + 7 * n + 8 * o + 9 * p, a + 2 * c + 3 * e + 4 * g + 5 * i + 6 * k + 7 * m);

    /// <summary>Long enough to be replaced on the stack while it runs.</summary>
    static long Loops(int count)
    {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += Tiny(i);
        return sum;
    }

    public static void Round()
    {
        long sum = Fibonacci(10) + CountDown(100, 0) + (IsEven(9) ? 1 : 0);
        Catches();
        sum += Same(1) + Same("ab").Length + Overloaded(1) + Overloaded("abc") + Yields().Sum();
        var (real, whole) = Mixes(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
        if (sum != 5118 || real != 544 || whole != 252) throw new ArithmeticException($"{sum} {real} {whole}");
    }

    public static void Run(int rounds)
    {
        for (int i = 0; i < rounds; i++) Round();
        Work.Start(() => Work.Sink += Loops(200_000), "looper").Join();
        for (int i = 0; i < 5; i++) Work.Sink += Awaits().Result;
    }
}

static class Times
{
    static void Naps() => Thread.Sleep(30);

    static void Empty() { }

    static void Outer()
    {
        Thread.Sleep(20);
        Naps();
    }

    static void CallsOften()
    {
        for (int i = 0; i < 2_000_000; i++) Empty();
    }

    static void Descends(int depth)
    {
        if (depth > 1) Descends(depth - 1);
    }

    public static void Run()
    {
        var watch = Stopwatch.StartNew();
        for (int i = 0; i < 4; i++) Outer();
        double outer = watch.Elapsed.TotalNanoseconds;
        watch.Restart();
        CallsOften();
        double often = watch.Elapsed.TotalNanoseconds;
        Descends(6000);
        Console.WriteLine($"{{\"outer_ns\": {outer}, \"often_ns\": {often}}}");
    }
}

static class Hot
{
    static int Add(int a, int b) => a + b;

    [MethodImpl(Work.Kept)]
    static int Other(int a, int b) => a - b;

    [MethodImpl(Work.Kept)]
    static int Adds(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += Add(i, 2 * i);
        return sum;
    }

    [MethodImpl(Work.Kept)]
    static int CallsOther(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += Other(i, 2 * i);
        return sum;
    }

    static double Nanoseconds(Func<int, int> calls, int ms)
    {
        const int Batch = 2000;
        double least = double.MaxValue;
        for (var all = Stopwatch.StartNew(); all.ElapsedMilliseconds < ms;)
        {
            long start = Stopwatch.GetTimestamp();
            Work.Sink += calls(Batch);
            least = Math.Min(least, (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency / Batch);
        }
        return least;
    }

    /// <summary>The time of a call, in the fastest of many batches.</summary>
    public static void Time() => Console.WriteLine($"{{\"add_ns\": {Nanoseconds(Adds, 700)}, \"other_ns\": {Nanoseconds(CallsOther, 700)}}}");

    public static void Round() => Work.Sink += Adds(1000);

    /// <summary>Spends nearly all of its time compiling a method that inlines Add.</summary>
    public static void Inlines()
    {
        var method = new DynamicMethod("Inlines", typeof(int), [typeof(int)], typeof(Hot));
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        for (int i = 0; i < 200; i++)
        {
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Call, ((Func<int, int, int>)Add).Method);
        }
        il.Emit(OpCodes.Ret);
        if (method.CreateDelegate<Func<int, int>>()(1) != 201) Environment.FailFast("a wrong sum");
    }

    /// <summary>Has Add inlined first, and then calls it this often at each cue.</summary>
    public static void OnCue(int count)
    {
        Nanoseconds(Adds, 600);
        Running.OnCue(() => Console.WriteLine(Adds(count)));
    }
}
