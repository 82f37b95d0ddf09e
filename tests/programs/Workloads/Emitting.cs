using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Text.Json;
using static Workloads.Work;

namespace Workloads;

enum Colour : short { Red = 1, Blue = 7 }

[EventSource(Name = "Test-Manifest")]
sealed class ManifestSource : EventSource
{
    public static readonly ManifestSource Log = new();

    public static class Keywords
    {
        public const EventKeywords Memory = (EventKeywords)4;
    }

    [Event(1)] public void MethodStart(string methodName) => WriteEvent(1, methodName);
    [Event(2)] public void MethodEnd(string methodName) => WriteEvent(2, methodName);

    [Event(3, Keywords = Keywords.Memory, Level = EventLevel.Verbose)]
    public void MemoryAllocation(int size, string typeName) => WriteEvent(3, size, typeName);

    [Event(4, Level = EventLevel.Warning)]
    public void Integers(sbyte i8, byte u8, short i16, ushort u16, int i32, uint u32, long i64, ulong u64) =>
        WriteEvent(4, i8, u8, i16, u16, i32, u32, i64, u64);

    [Event(5)]
    public void Others(bool yes, bool no, char letter, float single, double real, Guid id, DateTime when, Colour colour, string empty) =>
        WriteEvent(5, yes, no, letter, single, real, id, when, colour, empty);

    [Event(6)] public void Bytes(byte[] data) => WriteEvent(6, data);
    [Event(7)] public void Numbered(int number) => WriteEvent(7, number);
    [Event(8)] public void RequestStart(string path) => WriteEvent(8, path);
    [Event(9)] public void RequestStop(int status) => WriteEvent(9, status);
}

[EventData] record Point(int X, double Y);

[EventData] record Segment(string Name, Point From, bool Open, Point To);

sealed class DescribedSource() : EventSource("Test-Described", EventSourceSettings.EtwSelfDescribingEventFormat)
{
    public static readonly DescribedSource Log = new();

    [Event(1)] public void Arrays(int[] numbers, bool last, double[] reals) => WriteEvent(1, numbers, last, reals);
    [Event(2)] public void Pairs(IEnumerable<KeyValuePair<string, string>> pairs) => WriteEvent(2, pairs);
}

/// <summary>Programs that write events.</summary>
static class Emitting
{
    static readonly ManifestSource Log = ManifestSource.Log;
    static readonly Guid Id = new("00112233-4455-6677-8899-aabbccddeeff");
    static readonly DateTime When = new DateTime(2020, 2, 29, 23, 59, 58, DateTimeKind.Utc).AddTicks(1234567);

    [MethodImpl(Kept)]
    public static void Values()
    {
        Log.MethodStart("Größe.計算 🎉");
        Log.MemoryAllocation(-1024, "a \"b\"\n\u001b[31m");
        Log.MethodEnd("Größe.計算 🎉");
        Log.Integers(sbyte.MinValue, byte.MaxValue, short.MinValue, ushort.MaxValue, int.MinValue, uint.MaxValue, long.MinValue, ulong.MaxValue);
        Log.Others(true, false, 'é', 0.1f, -1e-300, Id, When, Colour.Blue, "");
        Log.Bytes([0, 1, 254]);
        DescribedSource.Log.Arrays([1, -2, 3], true, [0.5]);
        DescribedSource.Log.Pairs(new Dictionary<string, string> { ["k"] = "v", ["ключ"] = "" });
        DescribedSource.Log.Write("Nested", new Segment("diagonal", new(1, 2.5), true, new(-3, double.NaN)));
        DescribedSource.Log.Write("Scalars", new { Flag = true, Id, When, Small = (byte)200, Large = long.MaxValue });
        Sink++;
    }

    /// <summary>Events 0 to count - 1, from threads that take turns, or from the caller if there are none.</summary>
    public static void Numbered(int count, int threads)
    {
        int next = 0;
        while (threads == 0 && next < count) Log.Numbered(next++);
        object turn = new();
        Thread[] all = [.. Enumerable.Range(0, threads).Select(_ => Start(() =>
        {
            for (; ; )
            {
                lock (turn)
                {
                    if (next == count) return;
                    Log.Numbered(next++);
                }
                if (threads > 1) Thread.Yield();
            }
        }))];
        foreach (Thread thread in all) thread.Join();
    }

    /// <summary>One event from each of many threads, all at about the same moment.</summary>
    public static void AtOnce(int threads)
    {
        using Barrier ready = new(threads);
        Thread[] all = [.. Enumerable.Range(0, threads).Select(number => Start(() =>
        {
            ready.SignalAndWait();
            Log.Numbered(number);
        }))];
        foreach (Thread thread in all) thread.Join();
    }

    /// <summary>Writes events at a steady rate, and prints how many and for how long.</summary>
    public static void Paced(int perSecond, int seconds)
    {
        var clock = Stopwatch.StartNew();
        int sent = 0;
        for (; sent < perSecond * seconds; Thread.Sleep(1))
        {
            long due = Math.Min(clock.ElapsedMilliseconds * perSecond / 1000, perSecond * seconds);
            while (sent < due) Log.MemoryAllocation(sent++, "Shop.Order");
        }
        Console.WriteLine(JsonSerializer.Serialize(new { sent, seconds = clock.Elapsed.TotalSeconds }));
    }

    static async Task<long[]> Request(int index)
    {
        long before = Stopwatch.GetTimestamp();
        Log.RequestStart($"/{index}");
        long started = Stopwatch.GetTimestamp();
        await Task.Delay(10 * (20 - index));
        long stopping = Stopwatch.GetTimestamp();
        Log.RequestStop(index);
        return [stopping - started, Stopwatch.GetTimestamp() - before];
    }

    /// <summary>Requests that overlap and end on other threads. Prints bounds of each one's time.</summary>
    public static void Requests()
    {
        Task<long[]>[] all = [.. Enumerable.Range(0, 20).Select(Request)];
        Console.WriteLine(JsonSerializer.Serialize(Task.WhenAll(all).Result));
    }

    [MethodImpl(Kept)]
    static void Inside()
    {
        Spin(100);
        GC.Collect(0);
        Sink++;
    }

    [MethodImpl(Kept)]
    static void Outside()
    {
        Spin(100);
        GC.Collect(2);
        Sink++;
    }

    public static void Phases()
    {
        foreach (string path in new[] { "/cart", "/home", "/cart" })
        {
            Outside();
            Thread.Sleep(20);
            Log.RequestStart(path);
            Thread.Sleep(20);
            Inside();
            Thread.Sleep(20);
            Log.RequestStop(200);
            Thread.Sleep(20);
        }
    }

    [MethodImpl(Kept)]
    static void Contend(object gate)
    {
        lock (gate) Sink++;
    }

    /// <summary>Something for each view of a trace.</summary>
    /// <summary>So many that some are sampled, and seen to survive.</summary>
    [MethodImpl(Kept)]
    static byte[][] Survivors() => Enumerable.Range(0, 60).Select(_ => new byte[50_000]).ToArray();

    public static void Medley()
    {
        Values();
        var survivors = Survivors();
        Phases();
        for (int i = 0; i < 7; i++)
        {
            try { throw new FormatException("medley"); }
            catch (FormatException) { }
        }
        for (int i = 0; i < 50; i++) GC.KeepAlive(new long[125_000]);
        object gate = new();
        Thread waiter;
        lock (gate)
        {
            waiter = Start(() => Contend(gate));
            while (!waiter.ThreadState.HasFlag(System.Threading.ThreadState.WaitSleepJoin)) Thread.Sleep(1);
            Thread.Sleep(300);
        }
        waiter.Join();
        Task.Run(() => Sink++).Wait();
        GC.KeepAlive(survivors);
    }

    [MethodImpl(Kept)]
    static void LastWords()
    {
        Log.MethodStart("last words");
        Sink++;
    }

    public static void Die(string how)
    {
        LastWords();
        Processes.Die(how);
    }

    public static int Family()
    {
        Log.Numbered(Environment.ProcessId);
        return Processes.Family();
    }

    /// <summary>Starts a child that only begins after a line of input.</summary>
    public static void LateChild()
    {
        Console.WriteLine("ready");
        Console.ReadLine();
        Processes.StartSelf("echo", "0").WaitForExit();
    }

    /// <summary>Awaits without events, to time what activity ids cost.</summary>
    public static void Awaits()
    {
        static async Task Loop()
        {
            for (int i = 0; i < 1_000_000; i++) await Task.Yield();
        }
        Log.MethodStart("warm");
        Loop().Wait();
        var clock = Stopwatch.StartNew();
        Loop().Wait();
        Console.WriteLine(JsonSerializer.Serialize(new { nanoseconds = clock.Elapsed.TotalNanoseconds / 1_000_000 }));
    }
}
