// Does one thing COUNT times, each by a path of calls that no other took: KIND COUNT DEPTH THREADS.
// It starts at a line of input, and says when it is done.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

sealed class Parcel { }

static class ManyStacks
{
    static readonly object gate = new();
    static readonly Exception failure = new InvalidOperationException();
    static readonly ManualResetEvent never = new(false);
    static Action act = Allocate;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Allocate() => GC.KeepAlive(new Parcel());

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Throw()
    {
        try { throw failure; }
        catch (InvalidOperationException) { }
    }

    // .NET 8 reports waits for locks only.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Wait() =>
        Environment.Version.Major < 9 ? Monitor.TryEnter(gate, 1) : never.WaitOne(1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Left(int path, int depth) => Descend(path, depth) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Right(int path, int depth) => Descend(path, depth) + 2;

    // The lowest bits choose first, so that two paths in a row part at the root.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(int path, int depth)
    {
        if (depth == 0)
        {
            act();
            return 0;
        }
        return 1 + (path % 2 == 0 ? Left(path / 2, depth - 1) : Right(path / 2, depth - 1));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Run(int first, int step, int count, int depth)
    {
        for (int path = first; path < count; path += step)
            Descend(path, depth);
    }

    static void Main(string[] arguments)
    {
        act = new Dictionary<string, Action>
        {
            ["allocate"] = Allocate,
            ["throw"] = Throw,
            ["wait"] = () => Wait(),
        }[arguments[0]];
        int[] numbers = arguments.Skip(1).Select(int.Parse).ToArray();
        var threads = Enumerable.Range(0, numbers[2])
            .Select(first => new Thread(() => Run(first, numbers[2], numbers[0], numbers[1])))
            .ToList();
        Console.WriteLine("ready");
        Console.ReadLine();
        lock (gate)
        {
            threads.ForEach(thread => thread.Start());
            threads.ForEach(thread => thread.Join());
        }
        Console.WriteLine("done");
        Console.ReadLine();
    }
}
