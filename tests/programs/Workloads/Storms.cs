using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>What has crashed or hung programs under other profilers.</summary>
static class Storms
{
    class Cell
    {
        public int Value = 1;
    }

    [MethodImpl(Kept)]
    static int Dereference(Cell? cell) => cell!.Value;

    public static void NullReferences(int each)
    {
        int caught = 0;
        void Catch()
        {
            for (int i = 0; i < each; i++)
            {
                try
                {
                    Sink += Dereference(null);
                }
                catch (NullReferenceException)
                {
                    Interlocked.Increment(ref caught);
                }
            }
        }
        Enumerable.Range(0, 4).Select(_ => Start(Catch)).ToList().ForEach(thread => thread.Join());
        Console.WriteLine(caught);
    }

    [MethodImpl(Kept)]
    static void ThrowAndCatch()
    {
        try
        {
            throw new InvalidOperationException();
        }
        catch (InvalidOperationException)
        {
            Sink++;
        }
    }

    [MethodImpl(Kept)]
    static void LoadsA()
    {
        Native.churn_library($"{Native.Folder}/libtransient_a.so");
        Sink++;
    }

    [MethodImpl(Kept)]
    static void LoadsB()
    {
        Native.churn_library($"{Native.Folder}/libtransient_b.so");
        Sink++;
    }

    public static void Loader(int ms)
    {
        Action[] loops = [Native.churn_malloc, LoadsA, LoadsB, ThrowAndCatch, () => Start(Native.churn_malloc).Join()];
        loops.Select(loop => Start(() => Repeat(ms, loop))).ToList().ForEach(thread => thread.Join());
        Console.WriteLine("done");
    }

    /// <summary>Exits with 7 while other threads compile, throw and end.</summary>
    public static void Exit(string how)
    {
        Action[] loops = [() => Names.RunDynamic("Compiled"), ThrowAndCatch, () => Start(() => Sink++).Join()];
        foreach (Action loop in loops) Start(() => Repeat(60_000, loop));
        Thread.Sleep(Random.Shared.Next(5, 60));
        if (how == "native") Native.exit(7);
        if (how == "worker") Start(() => Environment.Exit(7)).Join();
        Environment.Exit(7);
    }
}
