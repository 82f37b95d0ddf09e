using System.Diagnostics.Tracing;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using static Workloads.Work;

namespace Workloads;

/// <summary>Makes the runtime raise every callback that it can.</summary>
static unsafe class Everything
{
    class Finalisable
    {
        ~Finalisable() => Sink++;
    }

    class Pebble;

    [EventSource(Name = "Workloads-Events")]
    sealed class Events : EventSource;

    static object? kept;

    [UnmanagedCallersOnly]
    static void CalledFromNativeCode() => Sink++;

    [MethodImpl(Kept)]
    static WeakReference LoadAndUnload()
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        using var code = File.OpenRead($"{Native.Folder}/Plugin.dll");
        // The runtime only keeps these bytes for whoever asks.
        using var symbols = new MemoryStream([1, 2, 3]);
        var entry = context.LoadFromStream(code, symbols).GetType("Plugin.Entry")!;
        Sink += entry.GetMethod("Run")!.CreateDelegate<Func<int, long>>()(10);
        try { entry.GetMethod("Fail")!.CreateDelegate<Action>()(); }
        catch (Exception fault) { Sink += fault.HResult; }
        context.Unload();
        return new WeakReference(context);
    }

    [MethodImpl(Kept)]
    static void LeavesGarbage()
    {
        var method = new DynamicMethod("Fleeting", typeof(int), []);
        method.GetILGenerator().Emit(OpCodes.Ldc_I4_1);
        method.GetILGenerator().Emit(OpCodes.Ret);
        Sink += method.CreateDelegate<Func<int>>()();
        kept = new Finalisable();
        for (int i = 0; i < 1000; i++) kept = new Pebble();
        kept = new int[100_000];
    }

    /// <summary>Prints how many of the contexts were really unloaded.</summary>
    public static void Unloads(int rounds)
    {
        int unloaded = 0;
        for (int round = 0; round < rounds; round++)
        {
            LeavesGarbage();
            var context = LoadAndUnload();
            for (int i = 0; i < 20 && (i < 4 || context.IsAlive); i++)
            {
                GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: i % 2 == 0);
                GC.WaitForPendingFinalizers();
            }
            unloaded += context.IsAlive ? 0 : 1;
        }
        Console.WriteLine(unloaded);
    }

    /// <summary>Has native code make the calls that the runtime never does. Prints their status.</summary>
    public static void NeverRaised()
    {
        string agent = Environment.GetEnvironmentVariable("CORECLR_NOTIFICATION_PROFILERS")!.Split('=')[0] + '\0';
        var library = NativeLibrary.Load($"{Native.Folder}/libnever_raised.so");
        var call = (delegate* unmanaged<byte*, nint, nint, int>)NativeLibrary.GetExport(library, "call_never_raised");
        fixed (byte* path = System.Text.Encoding.UTF8.GetBytes(agent))
        {
            Console.WriteLine(call(path, typeof(Pebble).TypeHandle.Value, ((Action)Run).Method.MethodHandle.Value));
        }
    }

    public static void Run()
    {
        using var events = new Events();
        var table = new ConditionalWeakTable<object, object> { { events, new Pebble() } };
        GCHandle.Alloc(table).Free();
        Throwing.Cases(1);
        Compiling.Run();
        for (int i = 0; i < 25; i++) Native.native_call_back(&CalledFromNativeCode);

        // It runs managed code throughout, so the collections have a thread to stop.
        bool stop = false;
        var worker = Start(() => { while (!Volatile.Read(ref stop)) Sink++; }, "a worker with a long name");
        Thread.Sleep(100);
        Unloads(1);
        stop = true;
        worker.Join();
        Thread.Sleep(20);
        GC.KeepAlive(table);
    }
}
