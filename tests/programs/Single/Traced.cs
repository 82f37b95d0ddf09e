// Programs that a trace could harm, or fail to name. Each does its work once for each line of input.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.IO;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;

[EventSource(Name = "Traced")]
sealed class Log : EventSource
{
    public static readonly Log Source = new();

    public void Reached(string callers) => WriteEvent(1, callers);

    public void Numbered(int number) => WriteEvent(2, number);
}

public static class Plugin<T>
{
    static readonly byte[] buffer = new byte[1000];

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Call(Action next)
    {
        next();
        return buffer.Length;
    }
}

class Outer<TKey>
{
    public class Inner<TValue>
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public void InHandler(Action next)
        {
            try
            {
                throw new InvalidOperationException();
            }
            catch (InvalidOperationException)
            {
                next();
            }
        }
    }
}

sealed class HearsAll : EventListener
{
    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime")
            EnableEvents(source, EventLevel.Informational, EventKeywords.All);
    }
}

static class Traced
{
    record struct Item(int Number);

    static readonly byte[] image = File.ReadAllBytes(typeof(Traced).Assembly.Location);

    static Func<Action, int> Load(AssemblyLoadContext context, Type argument) =>
        context.LoadFromStream(new MemoryStream(image)).GetType("Plugin`1")!
            .MakeGenericType(argument).GetMethod("Call")!.CreateDelegate<Func<Action, int>>();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LoadAndUnload()
    {
        var context = new AssemblyLoadContext("plug-in", isCollectible: true);
        Load(context, typeof(int))(() => { });
        context.Unload();
    }

    static Action<Action> Emitted()
    {
        var method = new DynamicMethod("Emitted", null, [typeof(Action)]);
        var code = method.GetILGenerator();
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Callvirt, typeof(Action).GetMethod("Invoke")!);
        code.Emit(OpCodes.Call, typeof(Thread).GetMethod("MemoryBarrier")!);
        code.Emit(OpCodes.Ret);
        return method.CreateDelegate<Action<Action>>();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Report() =>
        Log.Source.Reached(
            string.Join(" ", new StackTrace().GetFrames().Select(frame => frame.GetMethod()!.Name)));

    // Every kind of code, all of it compiled before the trace begins.
    static Action Kinds()
    {
        var plugin = Load(new AssemblyLoadContext("kept", isCollectible: true), typeof(long));
        var emitted = Emitted();
        void Precompiled() => new List<string> { "" }.ForEach(_ => Report());
        void OverOurStruct() => new List<Item> { new(1) }.ForEach(_ => Precompiled());
        Action work = () =>
            new Outer<int>.Inner<string>().InHandler(() => plugin(() => emitted(OverOurStruct)));
        work();
        return work;
    }

    static Action Unloading()
    {
        static void Repeat(Action step) =>
            new Thread(() => { for (; ; ) step(); }) { IsBackground = true }.Start();
        Repeat(LoadAndUnload);
        Repeat(() =>
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            Report();
            Thread.Sleep(2);
        });
        return () => { };
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WaitsForMonitor(object gate)
    {
        lock (gate) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WaitsForPulse(object gate)
    {
        lock (gate) Monitor.Wait(gate, 10);
    }

    // Prints the system's id of the thread that holds the lock.
    static void Hold()
    {
        object gate = new();
        var waiter = new Thread(() => WaitsForMonitor(gate));
        Console.WriteLine(Path.GetFileName(new FileInfo("/proc/thread-self").LinkTarget));
        lock (gate)
        {
            waiter.Start();
            while ((waiter.ThreadState & System.Threading.ThreadState.WaitSleepJoin) == 0)
                Thread.Sleep(1);
            Thread.Sleep(100);
        }
        waiter.Join();
        WaitsForPulse(gate);
    }

    // One holder was there from the start, and the other is new.
    static void Contend()
    {
        Hold();
        var holder = new Thread(Hold);
        holder.Start();
        holder.Join();
    }

    static Action Flood(int count) => () =>
    {
        for (int number = 0; number < count; number++)
            Log.Source.Numbered(number);
    };

    static void Main(string[] arguments)
    {
        Log.Source.IsEnabled();
        Action work = arguments[0] switch
        {
            "kinds" => Kinds(),
            "unloading" => Unloading(),
            "hears-all" => new HearsAll().Dispose,
            "flood" => Flood(int.Parse(arguments[1])),
            "contended" => Contend,
            _ => throw new ArgumentException(arguments[0]),
        };
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            work();
            Console.WriteLine("done");
        }
    }
}
