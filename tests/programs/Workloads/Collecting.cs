using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>Collections of each kind. Prints what the runtime itself counted, as JSON.</summary>
static class Collecting
{
    class Node(Node? next)
    {
        public readonly Node? Next = next;
    }

    static object? kept;

    [MethodImpl(Kept)]
    static void Allocates(Node?[] lists, int rounds)
    {
        for (int i = 0; i < rounds; i++)
        {
            Node? list = null;
            for (int n = 0; n < 10; n++) list = new Node(list);
            lists[i % lists.Length] = list;
            kept = new byte[400];
        }
    }

    [MethodImpl(Kept)]
    static void Induces() => GC.Collect(2, GCCollectionMode.Forced, blocking: true);

    [MethodImpl(Kept)]
    static void CollectsInBackground()
    {
        long before = GC.CollectionCount(0);
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        for (int i = 0; i < 5000 && LastFullCollection() <= before; i++) Thread.Sleep(1);
    }

    static long LastFullCollection() =>
        Math.Max(GC.GetGCMemoryInfo(GCKind.Background).Index, GC.GetGCMemoryInfo(GCKind.FullBlocking).Index);

    public static void Run()
    {
        int[] before = [GC.CollectionCount(0), GC.CollectionCount(1), GC.CollectionCount(2)];
        var pausedBefore = GC.GetTotalPauseDuration();
        var lists = new Node?[100_000];
        var large = new byte[30 << 20];
        var pinned = GC.AllocateArray<byte>(5 << 20, pinned: true);
        Allocates(lists, 600_000);
        CollectsInBackground();
        Allocates(lists, 200_000);
        Induces();
        var sizes = GC.GetGCMemoryInfo().GenerationInfo.ToArray().Select(generation => generation.SizeAfterBytes);
        var counts = before.Select((count, generation) => GC.CollectionCount(generation) - count);
        Console.WriteLine($$"""
            {"counts": [{{string.Join(", ", counts)}}], "sizes": [{{string.Join(", ", sizes)}}],
            "background": {{GC.GetGCMemoryInfo(GCKind.Background).Index}},
            "pause_ns": {{(GC.GetTotalPauseDuration() - pausedBefore).TotalNanoseconds:F0}}}
            """.ReplaceLineEndings(" "));
        GC.KeepAlive(lists);
        GC.KeepAlive(large);
        GC.KeepAlive(pinned);
    }

    /// <summary>Many collections with next to nothing to do. Prints their number and pause in all.</summary>
    public static void Small(int count)
    {
        for (int i = 0; i < count; i++) GC.Collect(0);
        Console.WriteLine($"{GC.CollectionCount(0)} {GC.GetTotalPauseDuration().TotalNanoseconds:F0}");
    }

    /// <summary>Asks for a background collection, and prints whether it got one.</summary>
    public static void Mode()
    {
        var lists = new Node?[30_000];
        Allocates(lists, lists.Length);
        // The collector finds a small old generation not worth the trouble.
        Induces();
        Induces();
        long before = GC.GetGCMemoryInfo(GCKind.Background).Index;
        CollectsInBackground();
        Console.WriteLine(GC.GetGCMemoryInfo(GCKind.Background).Index > before ? "background" : "blocking");
        GC.KeepAlive(lists);
    }
}
