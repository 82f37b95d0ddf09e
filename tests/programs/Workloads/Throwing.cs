using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>An exception whose type says which case threw it.</summary>
class Fault<TCase>(string message = "fault") : Exception(message);

struct Plain;
struct Filtered;
struct Rethrown;
struct Wrapped;
struct Wrapper;
struct Replaced;
struct Replacing;
struct Outer;
struct Inner;
struct PastFilter;
struct FromFilter;
struct Reflected;
struct Constructing;
struct Awaited;
struct Emitted;
struct Chained;
struct Timed;

/// <summary>Each way in which the runtime's exception callbacks are unbalanced.</summary>
static unsafe class Throwing
{
    static long finallyBlocks, filters, catches;

    [MethodImpl(Kept)]
    public static void Throw<TCase>() => throw new Fault<TCase>();

    [MethodImpl(Kept)]
    static bool Filter(bool accept)
    {
        filters++;
        return accept;
    }

    [MethodImpl(Kept)]
    static void Cleans<TCase>()
    {
        try { Throw<TCase>(); }
        finally { finallyBlocks++; }
    }

    [MethodImpl(Kept)]
    static void CatchesPlain()
    {
        try { Cleans<Plain>(); }
        catch (Fault<Plain>) { catches++; }
    }

    [MethodImpl(Kept)]
    static void Declines()
    {
        try { Throw<Filtered>(); }
        catch when (Filter(false)) { catches++; }
    }

    [MethodImpl(Kept)]
    static void Accepts()
    {
        try { Declines(); }
        catch when (Filter(true)) { catches++; }
    }

    [MethodImpl(Kept)]
    static void Rethrows()
    {
        try { Throw<Rethrown>(); }
        catch { catches++; throw; }
    }

    [MethodImpl(Kept)]
    static void Wraps()
    {
        try { Throw<Wrapped>(); }
        catch { catches++; Throw<Wrapper>(); }
    }

    [MethodImpl(Kept)]
    static void ThrowsOutOfFinally()
    {
        try { Throw<Replaced>(); }
        finally { finallyBlocks++; Cleans<Replacing>(); }
    }

    [MethodImpl(Kept)]
    static void CatchesInsideFinally()
    {
        try { Throw<Outer>(); }
        finally
        {
            finallyBlocks++;
            try { Cleans<Inner>(); }
            catch { catches++; }
        }
    }

    [MethodImpl(Kept)]
    static bool ThrowingFilter()
    {
        filters++;
        Cleans<FromFilter>();
        return true;
    }

    [MethodImpl(Kept)]
    static void ThrowsOutOfFilter()
    {
        try { Throw<PastFilter>(); }
        catch when (ThrowingFilter()) { catches++; }
    }

    [MethodImpl(Kept)]
    public static void Target() => Cleans<Reflected>();

    /// <summary>The first call of each fresh method handle goes through the runtime's own frames.</summary>
    [MethodImpl(Kept)]
    static void Reflects() =>
        typeof(Throwing).GetMethod(nameof(Target))!.Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null);

    static class Broken
    {
        public static readonly int Value;

        static Broken()
        {
            Throw<Constructing>();
            Value = 1;
        }
    }

    [MethodImpl(Kept)]
    static void UsesBrokenType() => Sink += Broken.Value;

    [MethodImpl(Kept)]
    static void DereferencesNull() => Sink += (Sink == -1 ? "" : null)!.Length;

    [MethodImpl(Kept)]
    static void RethrowsAtEachLevel(int levels)
    {
        try
        {
            if (levels == 0) Throw<Chained>();
            else RethrowsAtEachLevel(levels - 1);
        }
        catch { catches++; throw; }
    }

    [MethodImpl(Kept)]
    static void Survives(Action work)
    {
        try { work(); }
        catch { catches++; }
    }

    static Action EmitCatcher()
    {
        var method = new DynamicMethod("EmittedCatcher", null, [], typeof(Throwing));
        var il = method.GetILGenerator();
        il.BeginExceptionBlock();
        il.Emit(OpCodes.Call, ((Action)Throw<Emitted>).Method);
        il.BeginCatchBlock(typeof(Exception));
        il.Emit(OpCodes.Pop);
        il.EndExceptionBlock();
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Action>();
    }

    /// <summary>Prints its own counts as JSON.</summary>
    public static void Cases(int rounds)
    {
        var emitted = EmitCatcher();
        finallyBlocks = filters = catches = 0;
        for (int i = 0; i < rounds; i++)
        {
            CatchesPlain();
            Accepts();
            Survives(Rethrows);
            Survives(Wraps);
            Survives(ThrowsOutOfFinally);
            Survives(CatchesInsideFinally);
            Survives(ThrowsOutOfFilter);
            Survives(Reflects);
            Survives(DereferencesNull);
            emitted();
            Asynchronous.Awaits().Wait();
        }
        Survives(UsesBrokenType);
        Survives(() => RethrowsAtEachLevel(99));
        Console.WriteLine($$"""{"finally": {{finallyBlocks}}, "filter": {{filters}}, "catch": {{catches}}}""");
    }

    static readonly Dictionary<string, double> Spent = [];

    [MethodImpl(Kept)]
    static bool Takes(string block, int ms)
    {
        var watch = Stopwatch.StartNew();
        Thread.Sleep(ms);
        Spent[block] = Spent.GetValueOrDefault(block) + watch.Elapsed.TotalNanoseconds;
        return true;
    }

    [MethodImpl(Kept)]
    static void SlowFinally()
    {
        try { Throw<Timed>(); }
        finally
        {
            Takes("SlowFinally", 20);
            Survives(Throw<Inner>);
            Takes("SlowFinally", 20);
        }
    }

    [MethodImpl(Kept)]
    static void SlowCatch()
    {
        try { SlowFinally(); }
        catch when (Takes("filter", 20)) { Takes("SlowCatch", 60); }
    }

    [MethodImpl(Kept)]
    static void AbandonedFinally()
    {
        try { Throw<Replaced>(); }
        finally
        {
            Takes("AbandonedFinally", 30);
            Throw<Replacing>();
        }
    }

    [MethodImpl(Kept)]
    static void ThrowsFromDeeper(int levels)
    {
        if (levels == 0) Survives(Throw<Plain>);
        else ThrowsFromDeeper(levels - 1);
        Sink++;
    }

    /// <summary>Prints the nanoseconds that it spent in each block as JSON.</summary>
    public static void Times(int rounds)
    {
        Takes("warm-up", 0);
        for (int i = 0; i < rounds; i++)
        {
            SlowCatch();
            Survives(AbandonedFinally);
            // This is in no block, though the last one never ended and the next throw lies deeper.
            Thread.Sleep(50);
            ThrowsFromDeeper(2000);
        }
        Console.WriteLine($"{{{string.Join(", ", Spent.Select(pair => $"\"{pair.Key}\": {pair.Value:F0}"))}}}");
    }

    [MethodImpl(Kept)]
    static void Says(string message) => throw new Fault<Plain>(message);

    public static void Messages(int count)
    {
        Survives(() => Says("Zürich \u001b[31m東京 😀"));
        Survives(() => throw new Fault<Outer>(new string('x', 100_000)));
        for (int i = 0; i < count; i++) Survives(() => throw new Fault<Inner>($"order {i} is missing"));
    }

    [MethodImpl(Kept)]
    static void StormStep(ref long cleaned)
    {
        try { throw new Fault<Plain>(); }
        finally { cleaned++; }
    }

    /// <summary>Throws on several threads while collections are forced. Prints its counts as JSON.</summary>
    public static void Storm(int threads, int throwsEach)
    {
        long total = 0;
        int before = GC.CollectionCount(0);
        var throwers = Enumerable.Range(0, threads).Select(_ => Start(() =>
        {
            long cleaned = 0;
            for (int i = 0; i < throwsEach; i++)
            {
                // On a busy machine, the throws could otherwise be over after very few collections.
                SpinWait.SpinUntil(() => GC.CollectionCount(0) - before >= 20L * i / throwsEach);
                try { StormStep(ref cleaned); }
                catch (Fault<Plain>) when (cleaned >= 0) { }
            }
            Interlocked.Add(ref total, cleaned);
        }, "thrower")).ToList();
        while (throwers.Any(thread => !thread.Join(1))) GC.Collect(GC.CollectionCount(0) % 3, GCCollectionMode.Forced, true, true);
        Console.WriteLine($$"""{"finally": {{total}}, "collections": {{GC.CollectionCount(0) - before}}}""");
    }

    /// <summary>A storm to attach to, with throws inside filters and locks that are fought over.</summary>
    public static void EndlessStorm()
    {
        for (int i = 0; i < 4; i++)
        {
            Start(() =>
            {
                while (true)
                {
                    CatchesPlain();
                    Survives(ThrowsOutOfFilter);
                    lock (Spent) Survives(Rethrows);
                }
            }, "thrower");
        }
        Start(() =>
        {
            for (int i = 0; ; i++, Thread.Sleep(1)) GC.Collect(i % 3, GCCollectionMode.Forced, true, true);
        });
        Start(() =>
        {
            while (Console.ReadLine() != null) Console.WriteLine($"{LeastPinned()}\ndone");
            Environment.Exit(0);
        });
        Console.WriteLine("ready");
        Thread.Sleep(Timeout.Infinite);
    }

    static long LeastPinned() => Enumerable.Range(0, 5).Min(_ =>
    {
        GC.Collect();
        return GC.GetGCMemoryInfo(GCKind.FullBlocking).PinnedObjectsCount;
    });

    /// <summary>Prints the managed bytes that one throw takes, at its least.</summary>
    public static void Allocation()
    {
        long least = long.MaxValue;
        for (int i = 0; i < 200; i++)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            CatchesPlain();
            least = Math.Min(least, GC.GetAllocatedBytesForCurrentThread() - before);
        }
        Console.WriteLine(least);
    }

    /// <summary>Only throws. Prints the nanoseconds for each, in the fastest of its batches.</summary>
    public static void Loop()
    {
        const int Batch = 1000;
        double best = double.MaxValue;
        for (var total = Stopwatch.StartNew(); total.ElapsedMilliseconds < 1500;)
        {
            var watch = Stopwatch.StartNew();
            for (int i = 0; i < Batch; i++) CatchesPlain();
            best = Math.Min(best, watch.Elapsed.TotalNanoseconds / Batch);
        }
        Console.WriteLine($$"""{"nanoseconds": {{best:F0}}}""");
    }

    [MethodImpl(Kept)]
    public static void Fails() => throw new Fault<Outer>("the last words");

    [UnmanagedCallersOnly]
    static void FailsUnderNativeCode() => Fails();

    class FailsWhenFinalised
    {
        ~FailsWhenFinalised() => Fails();
    }

    [MethodImpl(Kept)]
    static void LeavesGarbage() => _ = new FailsWhenFinalised();

    /// <summary>Catches in the last method that can, as the far side of native code.</summary>
    [UnmanagedCallersOnly]
    static void CatchesAtTheEdge()
    {
        try { Throw<Filtered>(); }
        catch (Fault<Filtered>) { Native.kill(Environment.ProcessId, 9); }
    }

    public static void Unhandled(string where)
    {
        CatchesPlain();
        switch (where)
        {
            case "main": Fails(); break;
            case "thread": Start(Fails, "doomed"); break;
            case "pool": ThreadPool.QueueUserWorkItem(_ => Fails()); break;
            case "async-void": Asynchronous.FailsUnobserved(); break;
            case "native": Survives(() => Native.native_call_back(&FailsUnderNativeCode)); break;
            case "finaliser": LeavesGarbage(); GC.Collect(); break;
            case "killed": Native.native_call_back(&CatchesAtTheEdge); break;
        }
        Thread.Sleep(Timeout.Infinite);
    }
}

static class Asynchronous
{
    static async Task FailsLater()
    {
        await Task.Yield();
        Throwing.Throw<Awaited>();
    }

    public static async Task Awaits()
    {
        try { await FailsLater(); }
        catch (Fault<Awaited>) { }
    }

    public static async void FailsUnobserved()
    {
        await Task.Yield();
        Throwing.Fails();
    }
}
