using System.Runtime;

namespace Workloads;

/// <summary>Programs with known answers. The first argument picks one; most take a number.</summary>
static class Program
{
    static int Main(string[] args)
    {
        int Number(int index) => int.Parse(args[index]);
        switch (args[0])
        {
            case "nothing": break;
            case "on-cue": Running.OnCue(() => Main(args[1..])); break;
            case "forever": Running.Forever(() => Main(args[1..])); break;
            case "old-dynamic": Running.OldDynamicMethod(); break;
            case "deadlock": Running.Deadlock(); break;
            case "native-waits": Running.NativeWaits(Number(1)); break;
            case "work-and-sleep": Running.WorkAndSleep(Number(1)); break;
            case "collects": Running.Collects(); break;
            case "mix": Mix.Run(rounds: Number(1), isFine: false); break;
            case "fine-mix": Mix.Run(rounds: Number(1), isFine: true); break;
            case "steady": Mix.Steady(busyThreads: Number(1), idleThreads: Number(2)); break;
            case "lockstep": Shares.Lockstep(Number(1)); break;
            case "phases": Shares.Phases(Number(1)); break;
            case "waiters": Shares.OneSpinnerAmongWaiters(Number(1)); break;
            case "short-threads": Shares.ShortThreads(count: Number(1), ms: Number(2)); break;
            case "gc-and-native": Shares.GcAndNative(Number(1)); break;
            case "blocked-thread": Native.native_thread(Number(1), 1); break;
            case "recurse": Shapes.Recurse(depth: Number(1), ms: Number(2)); break;
            case "shapes": Shapes.Run(Number(1)); break;
            case "lines": Lines.Run(Number(1)); break;
            case "line-with-calls": Lines.RunCalls(Number(1)); break;
            case "names": Names.Run(Number(1)); break;
            case "hostile-names": Names.Hostile(); break;
            case "unload": Unloading.Run(Number(1)); break;
            case "null-references": Storms.NullReferences(Number(1)); break;
            case "loader-storm": Storms.Loader(Number(1)); break;
            case "exit-storm": Storms.Exit(args[1]); break;
            case "spawn": Processes.Spawn(Number(1)); break;
            case "family": return Processes.Family();
            case "flood": Processes.Flood(Number(1)); break;
            case "daemon": Processes.Daemon(); break;
            case "echo": return Processes.Echo(Number(1));
            case "die": Processes.Die(args[1]); break;
            case "until-input": Processes.UntilInput(); break;
            case "count-signals": Signals.Count(); break;
            case "own-signals": Signals.Own(args[1..].Select(int.Parse).ToArray()); break;
            case "waits": Console.WriteLine(Native.count_interrupted_waits(Number(1))); break;
            case "steal-socket": Signals.StealSocket(); break;
            case "exceptions": Throwing.Cases(Number(1)); break;
            case "exception-times": Throwing.Times(Number(1)); break;
            case "exception-messages": Throwing.Messages(Number(1)); break;
            case "exception-storm": Throwing.Storm(threads: Number(1), throwsEach: Number(2)); break;
            case "endless-storm": Throwing.EndlessStorm(); break;
            case "exception-allocation": Throwing.Allocation(); break;
            case "throw-loop": Throwing.Loop(); break;
            case "unhandled": Throwing.Unhandled(args[1]); break;
            case "locks": Blocking.Kinds(Number(1)); break;
            case "starves": Blocking.Starves(Number(1)); break;
            case "interrupted": Blocking.Interrupted(Number(1)); break;
            case "lock-storm": Blocking.Storm(Number(1)); break;
            case "deadlocks": Blocking.Deadlocks(); break;
            case "queues": Blocking.Queues(); break;
            case "collections": Collecting.Run(); break;
            case "small-collections": Collecting.Small(Number(1)); break;
            case "gc-mode": Collecting.Mode(); break;
            case "compiles": Compiling.Counted(JitInfo.GetCompiledMethodCount(true), JitInfo.GetCompilationTime(true)); break;
            case "unloads": Everything.Unloads(Number(1)); break;
            case "everything": Everything.Run(); break;
            case "never-raised": Everything.NeverRaised(); break;
            case "calls": Traced.Calls.Run(Number(1)); break;
            case "call-times": Traced.Times.Run(); break;
            case "call-cost": Traced.Hot.Time(); break;
            case "inlines": Traced.Hot.Inlines(); break;
            case "inlined-rounds": Traced.Hot.Round(); break;
            case "inlined": Traced.Hot.OnCue(Number(1)); break;
            case "host": System.Reflection.Assembly.LoadFrom(args[1]).EntryPoint!.Invoke(null, [args[2..]]); break;
            case "values": Shop.Values.Run(); break;
            case "checkout": Shop.Checkout.Run(); break;
            case "awaiting": Shop.Awaiting.Run(); break;
            case "async-crowd": Shop.Awaiting.Crowd(); break;
            case "watched-lines": Shop.Lines.Run(); break;
            case "watched-storm": Shop.Storm.Run(); break;
            case "late": Shop.Late.Load(collectible: false); break;
            case "late-churn": Shop.Late.Churn(); break;
            case "allocations": Made.Allocating.Kinds(Number(1)); break;
            case "allocation-pattern": Made.Allocating.Pattern(Number(1)); break;
            case "allocation-loop": Made.Allocating.Loop(); break;
            case "malloc-loop": Made.Allocating.NativeLoop(); break;
            case "allocation-visit": Made.Allocating.Visits(Number(1)); break;
            case "leaky": Made.Allocating.Leaky(Number(1)); break;
            case "holds": Held.Heaps.Kinds(); break;
            case "holds-list": Held.Heaps.List(Number(1)); break;
            case "holds-tree": Held.Heaps.Tree(Number(1)); break;
            case "holds-graph": Held.Heaps.Graph(Number(1)); break;
            case "holds-huge": Held.Heaps.Huge(); break;
            case "holds-plugin": Held.Heaps.Plugin(); break;
            case "stuck": Held.Stuck.Run(); break;
            case "event-values": Emitting.Values(); break;
            case "numbered-events": Emitting.Numbered(count: Number(1), threads: Number(2)); break;
            case "events-at-once": Emitting.AtOnce(threads: Number(1)); break;
            case "paced-events": Emitting.Paced(perSecond: Number(1), seconds: Number(2)); break;
            case "requests": Emitting.Requests(); break;
            case "request-phases": Emitting.Phases(); break;
            case "traced-medley": Emitting.Medley(); break;
            case "event-and-die": Emitting.Die(args[1]); break;
            case "event-family": return Emitting.Family();
            case "late-child": Emitting.LateChild(); break;
            case "awaits": Emitting.Awaits(); break;
            case "trouble": Troubles.Run(args[1]); break;
            case "gated": Troubles.Requests(count: Number(1), extra: Number(2)); break;
            case "many": Sizes.Many(threads: Number(1), methods: Number(2)); break;
            case "interruptions": Sizes.Interruptions(Number(1)); break;
            case "soak": Soak.Run(); break;
            case "measures": Measuring.Run(); break;
            default: throw new ArgumentException($"no workload is named {args[0]}");
        }
        return 0;
    }
}
