// Arguments that a lambda captures. A Release build keeps most of these closures in no variable.
using System;
using System.Threading.Tasks;

static class Captured
{
    static void Run(Action action) => action();

    static int Unused(int amount, int step)
    {
        Run(() => amount += step);
        Console.WriteLine("unused"); // unused
        return 0;
    }

    static int Returned<T>(int amount, int step, T other)
    {
        Run(() => amount += other == null ? 0 : step);
        Console.WriteLine("returned"); // returned
        return amount;
    }

    static int InAStruct(int amount, int step)
    {
        void Add() => amount += step;
        Add();
        Console.WriteLine("struct"); // in a struct
        return amount;
    }

    static async Task<int> BeforeAwait(int amount, int step)
    {
        Run(() => amount += step);
        Console.WriteLine("before"); // before an await
        await Task.Yield();
        return 0;
    }

    static async Task<int> AfterAwait(int amount, int step)
    {
        Run(() => amount += step);
        await Task.Yield();
        Console.WriteLine("after"); // after an await
        return amount;
    }

    static async Task<int> Dropped(int amount, int step)
    {
        Run(() => amount += step);
        await Task.Yield();
        Console.WriteLine("dropped"); // dropped
        return 0;
    }

    static void Main()
    {
        Unused(1, 10);
        Returned(1, 10, "other");
        InAStruct(1, 10);
        BeforeAwait(1, 10).Wait();
        AfterAwait(1, 10).Wait();
        Dropped(1, 10).Wait();
    }
}
