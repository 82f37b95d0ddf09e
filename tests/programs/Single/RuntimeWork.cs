using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Linq.Expressions;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading;

/// <summary>Keeps each part of the runtime busy in turn, and prints the runtime's own clocks.</summary>
static class RuntimeWork
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining;
    static object? last;

    sealed class Link(Link? next)
    {
        public readonly Link? Next = next;
    }

    [MethodImpl(Kept)]
    static void Collects()
    {
        GC.Collect();
        last = null;
    }

    [MethodImpl(Kept)]
    static void Allocates()
    {
        for (int i = 0; i < 1000; i++) GC.KeepAlive(NewArray());
    }

    [MethodImpl(Kept)] static byte[] NewArray() => new byte[2000];

    static readonly ParameterExpression X = Expression.Parameter(typeof(int));
    static readonly Expression<Func<int, int>> Lambda = Expression.Lambda<Func<int, int>>(
        Expression.Block(Enumerable.Range(0, 400).Select(i => Expression.Assign(X, Expression.Add(Expression.Multiply(X, X), Expression.Constant(i))))), X);

    [MethodImpl(Kept)] static void Compiles() => last = Lambda.Compile()(1);

    [MethodImpl(Kept)]
    static void Throws()
    {
        try { throw new FormatException(); }
        catch (FormatException exception) { last = exception; }
    }

    static readonly Type[] Arguments = typeof(object).Assembly.GetExportedTypes().Where(type => type.IsEnum).ToArray();
    static int made;

    [MethodImpl(Kept)]
    static void LoadsTypes()
    {
        Type Argument(int place) => Arguments[made / (int)Math.Pow(Arguments.Length, place) % Arguments.Length];
        made++;
        last = typeof(Dictionary<,>).MakeGenericType(Argument(0), typeof(ValueTuple<,>).MakeGenericType(Argument(1), Argument(2)));
    }

    [MethodImpl(Kept)]
    static void Spins()
    {
        Thread.SpinWait(10_000);
        last = null;
    }

    static void Repeat(Action work)
    {
        using var process = Process.GetCurrentProcess();
        for (var end = process.TotalProcessorTime + TimeSpan.FromMilliseconds(600); process.TotalProcessorTime < end; process.Refresh())
        {
            for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 50;) work();
        }
    }

    static void Main()
    {
        Repeat(Allocates);
        Link? list = null;
        for (int i = 0; i < 300_000; i++) list = new Link(list);
        Repeat(Collects);
        GC.KeepAlive(list);
        TimeSpan before = JitInfo.GetCompilationTime(currentThread: true);
        Repeat(Compiles);
        TimeSpan compiling = JitInfo.GetCompilationTime(currentThread: true) - before;
        Repeat(Throws);
        Repeat(LoadsTypes);
        Repeat(Spins);
        Console.WriteLine($"{{\"gc_ns\":{GC.GetTotalPauseDuration().Ticks * 100},\"jit_ns\":{compiling.Ticks * 100}}}");
    }
}
