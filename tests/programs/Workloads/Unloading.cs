using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using static Workloads.Work;

namespace Workloads;

/// <summary>Code that is run, unloaded at once, and replaced by other code at the same addresses.</summary>
static class Unloading
{
    [MethodImpl(Kept)]
    static WeakReference RunPlugin()
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        using var bytes = File.OpenRead($"{Native.Folder}/Plugin.dll");
        var run = context.LoadFromStream(bytes).GetType("Plugin.Entry")!.GetMethod("Run")!;
        Sink += run.CreateDelegate<Func<int, long>>()(100_000);
        context.Unload();
        return new WeakReference(context);
    }

    [MethodImpl(Kept)]
    static void Even()
    {
        Names.RunDynamic("EvenDynamic");
        Names.RunEmitted("EvenEmitted", AssemblyBuilderAccess.RunAndCollect);
        Sink++;
    }

    [MethodImpl(Kept)]
    static void Odd()
    {
        Names.RunDynamic("OddDynamic");
        Names.RunEmitted("OddEmitted", AssemblyBuilderAccess.RunAndCollect);
        Sink++;
    }

    public static void Run(int rounds)
    {
        Names.SetTime(8);
        // While one dynamic method lives, the runtime keeps its heap and reuses the space of the others.
        var keeper = new DynamicMethod("Keeper", typeof(int), []);
        Names.EmitCallToBusy(keeper.GetILGenerator());
        Sink += keeper.CreateDelegate<Func<int>>()();
        int unloaded = 0;
        for (int round = 0; round < rounds; round++)
        {
            if (round % 2 == 0) Even();
            else Odd();
            var context = RunPlugin();
            for (int i = 0; i < 10 && (i < 3 || context.IsAlive); i++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
            unloaded += context.IsAlive ? 0 : 1;
        }
        GC.KeepAlive(keeper);
        Console.WriteLine(unloaded);
    }
}
