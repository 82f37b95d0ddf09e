using System.Collections.Immutable;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using Workloads;

namespace Held;

class Blob(int size)
{
    public byte[] Bytes { get; } = new byte[size];
}

class InStatic() : Blob(1_000_000);
class InBareStatic() : Blob(1000);
class InStructStatic() : Blob(1000);
class InGenericStatic() : Blob(1000);
class InThreadStatic() : Blob(1000);
class InDictionary() : Blob(1000);
class InLocal() : Blob(1000);
class InHandle() : Blob(1000);
class InTable() : Blob(1000);
class InEvent() : Blob(1000)
{
    public void Hear() => Work.Sink++;
}

class Weakly() : Blob(1000);
class Shared() : Blob(500_000);
class Key;

class Left(Shared shared)
{
    public Shared Shared = shared;
}

class Right(Shared shared) : Left(shared);

class Both
{
    readonly Left left;
    readonly Right right;

    public Both()
    {
        var shared = new Shared();
        (left, right) = (new Left(shared), new Right(shared));
    }
}

class Link(Link? next)
{
    public Link? Next = next;
}

class Odd(Even? next)
{
    public Even? Next = next;
}

class Even(Odd? next)
{
    public Odd? Next = next;
}

/// <summary>Forty bytes.</summary>
class Branch(int size)
{
    public Branch? Left = size > 1 ? new Branch(size / 2) : null;
    public Branch? Right = size > 2 ? new Branch((size - 1) / 2) : null;
    public long Size = size;
}

static class Bare
{
    public static object? Thing;
}

static class Generic<T>
{
    public static object? Thing;
}

/// <summary>Heaps of known shapes. Each is built, and then held until standard input closes.</summary>
static class Heaps
{
    static readonly List<InStatic> cache = [];
    static readonly Dictionary<int, InDictionary> byNumber = [];
    static readonly ConditionalWeakTable<Key, InTable> table = [];
    static readonly List<string> names = [];
    static ImmutableArray<InStructStatic> inStruct;
    static Key? key;
    static Both? both;
    static object? held;
    static WeakReference? weak;
    [ThreadStatic] static InThreadStatic? ofThread;

    static event Action? Changed;

    [MethodImpl(Work.Kept)]
    static void Build()
    {
        Grow();
        for (int i = 0; i < 100; i++) byNumber[i] = new InDictionary();
        for (int i = 0; i < 1000; i++) names.Add(new string('é', 40) + "\u001b!");
        table.Add(key = new Key(), new InTable());
        inStruct = [new InStructStatic()];
        both = new Both();
        Bare.Thing = new InBareStatic();
        Generic<int>.Thing = new InGenericStatic();
        ofThread = new InThreadStatic();
        weak = new WeakReference(new Weakly());
        Changed += new InEvent().Hear;
        Changed();
        GCHandle.Alloc(new InHandle());
        Odd? odd = null;
        for (int i = 0; i < 5000; i++) odd = new Odd(new Even(odd));
        held = odd;
    }

    static void Grow()
    {
        for (int i = 0; i < 10; i++) cache.Add(new InStatic());
    }

    [MethodImpl(Work.Kept)]
    public static void Kinds()
    {
        Build();
        var local = new InLocal();
        Running.OnCue(() =>
        {
            Grow();
            byNumber.Clear();
        });
        GC.KeepAlive(local);
    }

    public static void List(int length)
    {
        Link? head = null;
        for (int i = 0; i < length; i++) head = new Link(head);
        held = head;
        Running.UntilClosed();
    }

    /// <summary>At each cue it prints how long a thread that wakes each millisecond has been held up since the last.</summary>
    public static void Tree(int size)
    {
        held = new Branch(size);
        GC.Collect();
        long pausedTicks = 0;
        Work.Start(() =>
        {
            for (long last = Stopwatch.GetTimestamp(); ; Thread.Sleep(1))
            {
                long now = Stopwatch.GetTimestamp();
                var gap = Stopwatch.GetElapsedTime(last, now);
                if (gap.TotalMilliseconds > 30) Interlocked.Add(ref pausedTicks, gap.Ticks);
                last = now;
            }
        }, "heartbeat");
        Running.OnCue(() => Console.WriteLine($"{{\"paused_ns\": {100 * Interlocked.Exchange(ref pausedTicks, 0)}, \"full_collections\": {GC.CollectionCount(2)}}}"));
    }

    public static void Graph(int size)
    {
        var random = new Random(1);
        var nodes = Enumerable.Range(0, size).Select(_ => new Branch(1)).ToArray();
        foreach (var node in nodes)
            (node.Left, node.Right) = (nodes[random.Next(size)], nodes[random.Next(size)]);
        held = nodes[0];
        Array.Clear(nodes);
        Running.UntilClosed();
    }

    public static void Huge()
    {
        held = GC.AllocateUninitializedArray<long>(600_000_000);
        Running.UntilClosed();
    }

    /// <summary>Keeps an object of a collectible assembly, whose context it has asked to unload.</summary>
    public static void Plugin()
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        var assembly = context.LoadFromAssemblyPath(Path.Combine(Environment.GetEnvironmentVariable("WORKLOADS_FILES")!, "Plugin.dll"));
        held = Activator.CreateInstance(assembly.GetType("Plugin.Token")!);
        context.Unload();
        Running.UntilClosed();
    }
}

/// <summary>Async methods that never finish, in known chains.</summary>
static class Stuck
{
    static readonly List<object> kept = [];
    static readonly SemaphoreSlim gate = new(0);

    static async Task<int> Query()
    {
        await Task.Yield();
        await gate.WaitAsync();
        return 1;
    }

    static async ValueTask<int> Load() => await Query().ConfigureAwait(false);

    static async Task Handle() => Work.Sink += await Load();

    static async Task Naps() => await Task.Delay(1_000_000);

    static async Task FansOut() => await Task.WhenAll(Naps(), Naps(), Naps()).WaitAsync(TimeSpan.FromHours(1));

    static async IAsyncEnumerable<int> Produces()
    {
        yield return 1;
        await Task.Delay(1_000_000);
        yield return 2;
    }

    static async Task Consumes()
    {
        await foreach (int number in Produces()) Work.Sink += number;
    }

    static async Task AwaitsOther(Task<Task> other) => await await other;

    static async Task Finishes() => await Task.Yield();

    public static void Run()
    {
        for (int i = 0; i < 25; i++) kept.Add(Handle());
        var (first, second) = (new TaskCompletionSource<Task>(), new TaskCompletionSource<Task>());
        var (a, b) = (AwaitsOther(first.Task), AwaitsOther(second.Task));
        first.SetResult(b);
        second.SetResult(a);
        var finished = Finishes();
        finished.Wait();
        kept.AddRange([a, finished, FansOut(), Consumes()]);
        while (ThreadPool.PendingWorkItemCount > 0) Thread.Sleep(10);
        Thread.Sleep(200);
        Running.UntilClosed();
    }
}
