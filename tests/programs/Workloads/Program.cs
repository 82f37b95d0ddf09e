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
            case "mix": Mix.Run(rounds: Number(1)); break;
            case "steady": Mix.Steady(busyThreads: Number(1), idleThreads: Number(2)); break;
            case "lockstep": Shares.Lockstep(Number(1)); break;
            case "phases": Shares.Phases(Number(1)); break;
            case "waiters": Shares.OneSpinnerAmongWaiters(Number(1)); break;
            case "short-threads": Shares.ShortThreads(Number(1)); break;
            case "gc-and-native": Shares.GcAndNative(Number(1)); break;
            case "blocked-thread": Native.native_thread(Number(1), 1); break;
            case "recurse": Shapes.Recurse(depth: Number(1), ms: Number(2)); break;
            case "shapes": Shapes.Run(Number(1)); break;
            case "lines": Lines.Run(Number(1)); break;
            case "names": Names.Run(Number(1)); break;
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
            default: throw new ArgumentException($"no workload is named {args[0]}");
        }
        return 0;
    }
}
