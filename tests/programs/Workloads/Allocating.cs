using System.Diagnostics;
using System.Runtime.CompilerServices;
using Workloads;

namespace Made;

/// <summary>Each of these is 24 bytes.</summary>
class Small(long value)
{
    public long Value = value;
}

class Garbage(long value) : Small(value);
class Leak(long value) : Small(value);
class Guest(long value) : Small(value);

/// <summary>Programs that allocate known amounts. They print the runtime's own count as JSON.</summary>
static class Allocating
{
    static object? last;
    static readonly List<object> leaked = [];

    static void Counted(Action work)
    {
        long before = GC.GetTotalAllocatedBytes(precise: true);
        work();
        Console.WriteLine($"{{\"bytes\": {GC.GetTotalAllocatedBytes(precise: true) - before}}}");
    }

    [MethodImpl(Work.Kept)]
    static void Objects(int count)
    {
        for (int i = 0; i < count; i++) last = new Small(i);
    }

    [MethodImpl(Work.Kept)]
    static void Arrays(int count)
    {
        for (int i = 0; i < count; i++) last = new int[250];
    }

    [MethodImpl(Work.Kept)]
    static void Boxes(int count)
    {
        for (int i = 0; i < count; i++) last = (double)i;
    }

    [MethodImpl(Work.Kept)]
    static void Strings(int count)
    {
        for (int i = 0; i < count; i++) last = new string('x', 50);
    }

    [MethodImpl(Work.Kept)]
    static void LargeArrays(int count)
    {
        for (int i = 0; i < count; i++) last = new long[20_000];
    }

    /// <summary>Each kind takes about 240 KB for each unit.</summary>
    public static void Kinds(int units) => Counted(() =>
    {
        Objects(10_000 * units);
        Work.Start(() => Arrays(240 * units), "arrays").Join();
        Boxes(10_000 * units);
        Strings(2000 * units);
        LargeArrays(3 * units / 2);
    });

    /// <summary>90 KB of one type and 10 KB of another in turn, which a fixed stride locks onto.</summary>
    public static void Pattern(int rounds) => Counted(() =>
    {
        for (int round = 0; round < rounds; round++)
        {
            for (int i = 0; i < 90; i++) last = new int[250];
            for (int i = 0; i < 10; i++) last = new long[125];
        }
    });

    [MethodImpl(Work.Kept)]
    static void Leaks(int count)
    {
        var chunk = new object[count];
        for (int i = 0; i < count; i++) chunk[i] = new Leak(i);
        leaked.Add(chunk);
    }

    [MethodImpl(Work.Kept)]
    static void Wastes(int count)
    {
        for (int i = 0; i < count; i++) last = new Garbage(i);
        last = null;
    }

    /// <summary>Outlives two collections, and then dies.</summary>
    [MethodImpl(Work.Kept)]
    public static void Visits(int count)
    {
        var guests = new object[count];
        for (int i = 0; i < count; i++) guests[i] = new Guest(i);
        GC.Collect(0);
        GC.Collect(1);
        Thread.Sleep(250);
        GC.KeepAlive(guests);
    }

    /// <summary>Each round leaks 1,000 objects, among ten times as many.</summary>
    public static void Leaky(int rounds)
    {
        Visits(500 * rounds);
        GC.Collect();
        var threads = Enumerable.Range(0, 2).Select(_ => Work.Start(() =>
        {
            for (int round = 0; round < rounds / 2; round++)
            {
                lock (leaked) Leaks(1000);
                Wastes(10_000);
                if (round % 20 == 10) GC.Collect(round % 3, GCCollectionMode.Forced, blocking: true, compacting: round % 40 == 10);
            }
        }, "leaker")).ToList();
        threads.ForEach(thread => thread.Join());
    }

    /// <summary>The time of an allocation, over the fastest of many batches of 24 MB.</summary>
    public static void Loop()
    {
        const int Batch = 1_000_000;
        double least = double.MaxValue;
        for (var all = Stopwatch.StartNew(); all.ElapsedMilliseconds < 1500;)
        {
            long start = Stopwatch.GetTimestamp();
            Objects(Batch);
            least = Math.Min(least, Stopwatch.GetElapsedTime(start).TotalNanoseconds / Batch);
        }
        Console.WriteLine($"{{\"nanoseconds\": {least}}}");
    }

    /// <summary>The same for a malloc and its free, in native code.</summary>
    public static void NativeLoop()
    {
        long least = long.MaxValue;
        for (var all = Stopwatch.StartNew(); all.ElapsedMilliseconds < 1500;)
            least = Math.Min(least, Workloads.Native.library_time_pairs(100_000));
        Console.WriteLine($"{{\"nanoseconds\": {least / 1000.0}}}");
    }
}
