// Has plug-ins with statics in every stage of unloading. "stuck" blocks the finalizer thread, so that
// the runtime never finishes with them, and "churning" loads and unloads them all the time.
// "listening" is stuck too, and has all of the runtime's events on.
using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;

namespace Dead;

public static class Plugin
{
    static readonly List<string> names = new() { new string('p', 20) };
    static readonly KeyValuePair<object, object> pair = new(new object(), names);

    public static object Start() => pair.Value == names ? new InPlugin() : new object();
}

class InPlugin;
class InStatic;
class InLocal;
class InHandle;
class InTable;
class InBareStatic;

static class Bare
{
    public static object? Thing;
}

class Blocker
{
    public static readonly SemaphoreSlim Entered = new(0), Leave = new(0);

    ~Blocker()
    {
        Entered.Release();
        Leave.Wait();
    }
}

// Every keyword includes those of heap dumps.
class Listener : EventListener
{
    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime")
            EnableEvents(source, EventLevel.Informational, EventKeywords.All);
    }
}

static class Host
{
    static readonly List<InStatic> kept = new();
    static readonly ConditionalWeakTable<object, InTable> table = new();
    static readonly TaskCompletionSource never = new();
    static object? living;
    [ThreadStatic] static object? ofThread;

    // A small heap is never collected in the background.
    static readonly byte[] ballast = new byte[32 << 20];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LoadAndUnload(bool keep = false)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        var plugin = context.LoadFromAssemblyPath(typeof(Host).Assembly.Location);
        var made = plugin.GetType("Dead.Plugin")!.GetMethod("Start")!.Invoke(null, null);
        living = keep ? made : living;
        context.Unload();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Emit()
    {
        var type = AssemblyBuilder
            .DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("Emitted")
            .DefineType("Emitted");
        type.DefineField("Held", typeof(object), FieldAttributes.Public | FieldAttributes.Static);
        type.CreateType().GetField("Held")!.SetValue(null, new byte[100]);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Hold()
    {
        _ = new Blocker();
        for (int i = 0; i < 1000; i++)
            kept.Add(new InStatic());
        table.Add(kept, new InTable());
        Bare.Thing = new InBareStatic();
        GCHandle.Alloc(new InHandle());
    }

    static async Task Waits() => await never.Task;

    static void Churn()
    {
        for (;; Thread.Sleep(5))
        {
            // Threads come and go too, as their statics are read.
            new Thread(() => ofThread = new object()) { IsBackground = true }.Start();
            LoadAndUnload();
            Emit();
            GC.Collect(1);
        }
    }

    static void Main(string[] arguments)
    {
        var local = new InLocal();
        var listener = arguments[0] == "listening" ? new Listener() : null;
        _ = Waits();
        Hold();
        GC.Collect();
        Blocker.Entered.Wait();
        if (arguments[0] == "churning")
        {
            Blocker.Leave.Release();
            new Thread(Churn) { IsBackground = true }.Start();
        }
        else
        {
            LoadAndUnload(keep: true);
            // Some have been collected already, and the rest will be by the snapshot.
            for (int i = 0; i < 20; i++)
            {
                LoadAndUnload();
                Emit();
                if (i == 10)
                    GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
            }
        }
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            long before = GC.GetGCMemoryInfo(GCKind.Background).Index;
            for (int i = 0; i < 1000 && GC.GetGCMemoryInfo(GCKind.Background).Index == before; i++)
            {
                GC.Collect(2, GCCollectionMode.Forced, blocking: false);
                Thread.Sleep(10);
            }
            bool ran = GC.GetGCMemoryInfo(GCKind.Background).Index > before;
            Console.WriteLine(ran ? "background\ndone" : "blocking\ndone");
        }
        Blocker.Leave.Release();
        // At exit the runtime lists the assemblies for the listener, and can crash if one is being
        // freed just then, with or without a profiler. Freeing takes several collections.
        for (int i = 0; listener != null && i < 10; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        GC.KeepAlive(local);
        GC.KeepAlive(listener);
        GC.KeepAlive(ballast);
    }
}
