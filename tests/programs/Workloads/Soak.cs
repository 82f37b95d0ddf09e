using System.Diagnostics;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Text.Json;
using static Workloads.Work;

namespace Workloads;

/// <summary>Everything that a profiler can get in the way of, at once. Each loop checks its own result.</summary>
static class Soak
{
    const int SignalUser2 = 12, SignalProfile = 27;

    sealed record Tree(Tree? Left, Tree? Right, string Label)
    {
        public static Tree Of(int depth) => depth == 0 ? new(null, null, "leaf") : new(Of(depth - 1), Of(depth - 1), $"at {depth}");

        public int Size() => 1 + (Left?.Size() ?? 0) + (Right?.Size() ?? 0);
    }

    static readonly Tree?[] Trees = new Tree[32];
    static readonly object Gate = new();
    static readonly TaskCompletionSource Never = new();
    static int guarded;

    [MethodImpl(Kept)]
    static decimal Price(int quantity, string city, Tree tree, ref double weight)
    {
        weight *= 2;
        return quantity % 7 == 0 ? throw new ArgumentException(city) : quantity * 1.5m + tree.Size();
    }

    static T Twice<T>(T value, Func<T, T> step) => step(step(value));

    static async Task<int> Fetch(int depth)
    {
        await Task.Yield();
        return depth == 0 ? 0 : 1 + await Fetch(depth - 1);
    }

    static bool Probed(int round)
    {
        double weight = round;
        try
        {
            return Price(round, "Lyon", Tree.Of(2), ref weight) == round * 1.5m + 7 && weight == 2.0 * round && round % 7 != 0
                && Twice("a", text => text + "b") == "abb" && Twice(round, number => number + 1) == round + 2 && Fetch(3).Result == 3;
        }
        catch (ArgumentException error) when (error.Message == "Lyon")
        {
            return round % 7 == 0;
        }
    }

    static bool Threads(int round)
    {
        int seen = -1;
        Start(() => seen = round, $"brief {round}").Join();
        return seen == round;
    }

    static bool DynamicMethods(int round)
    {
        var method = new DynamicMethod($"Made{round}", typeof(int), []);
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Call, typeof(Names).GetMethod(nameof(Names.Busy))!);
        il.Emit(OpCodes.Ldc_I4, round);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>()() == round;
    }

    static long? pluginResult;

    static bool Plugins(int round)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        using var bytes = File.OpenRead($"{Native.Folder}/Plugin.dll");
        var plugin = context.LoadFromStream(bytes);
        long result = plugin.GetType("Plugin.Entry")!.GetMethod("Run")!.CreateDelegate<Func<int, long>>()(50_000);
        result += plugin.GetType("Plugin.State")!.GetMethod("Touch")!.CreateDelegate<Func<int>>()();
        result += plugin.GetType("Plugin.Awaiting")!.GetMethod("Outer")!.CreateDelegate<Func<int, Task<int>>>()(20).Result;
        context.Unload();
        // Asked to compact without blocking, the runtime can collect in a loop for minutes, with no profiler too.
        bool blocking = round % 16 == 0;
        if (round % 8 == 0) GC.Collect(2, GCCollectionMode.Forced, blocking, compacting: blocking);
        return result == (pluginResult ??= result);
    }

    [MethodImpl(Kept)]
    static int LengthOf(Tree? tree) => tree!.Label.Length;

    static bool Faults(int round)
    {
        int steps = 0;
        try
        {
            try { steps = round % 2 == 0 ? LengthOf(null) : 1 / (round % 2 - 1); }
            catch (NullReferenceException) { throw; }
            finally { steps++; }
        }
        catch (SystemException error) when (++steps > 0)
        {
            return steps == 2 && error is NullReferenceException == (round % 2 == 0);
        }
        return false;
    }

    static bool Libraries(int round)
    {
        Native.churn_malloc();
        Native.churn_library($"{Native.Folder}/libtransient_{"ab"[round % 2]}.so");
        return true;
    }

    static bool Children(int round) => Native.fork_and_wait(round % 2 == 0 ? "/bin/true" : null) == 0;

    static bool Signals(int round)
    {
        Native.kill(Environment.ProcessId, SignalUser2);
        return SpinWait.SpinUntil(() => Native.signals_taken() > round, 60_000) && Native.signals_taken() == round + 1
            && Native.still_has_signal(SignalProfile) != 0;
    }

    static bool Locks(int round)
    {
        guarded = 0;
        Parallel.For(0, 3, _ =>
        {
            lock (Gate)
            {
                int before = guarded;
                Thread.Sleep(1);
                guarded = before + 1;
            }
        });
        return guarded == 3;
    }

    static bool Heap(int round)
    {
        Tree? old = Trees[round % Trees.Length];
        Trees[round % Trees.Length] = Tree.Of(10);
        return new long[20_000 + round % 1000].All(number => number == 0) && (old?.Size() ?? 2047) == 2047;
    }

    static async Task<int> Branch(int depth)
    {
        await Task.Yield();
        if (depth == 0) return await Task.Run(() => Tree.Of(8).Size());
        using var span = new Activity($"Branch{depth}").Start();
        return (await Task.WhenAll(Branch(depth - 1), Branch(depth - 1))).Sum();
    }

    static bool Awaits(int round) => Branch(4).Result == 16 * 511;

    static async Task Pending() => await Never.Task;

    /// <summary>At each line of input, prints how many rounds each loop has done. A wrong one ends the process.</summary>
    public static void Run()
    {
        Native.take_signal(SignalUser2);
        Native.take_signal(SignalProfile);
        Names.SetTime(1);
        _ = Pending();
        (Func<int, bool> Round, int PauseMs)[] loops =
        [
            (Probed, 2), (Threads, 10), (DynamicMethods, 40), (Plugins, 150), (Faults, 3), (Libraries, 20),
            (Children, 500), (Signals, 10), (Locks, 10), (Heap, 30), (Awaits, 10),
        ];
        var rounds = new int[loops.Length];
        foreach (int index in Enumerable.Range(0, loops.Length))
        {
            var (round, pauseMs) = loops[index];
            Start(() =>
            {
                for (; round(rounds[index]); rounds[index]++) Thread.Sleep(pauseMs);
                Environment.FailFast($"{round.Method.Name} went wrong in round {rounds[index]}");
            }, round.Method.Name);
        }
        Running.OnCue(() => Console.WriteLine(JsonSerializer.Serialize(rounds)));
    }
}
