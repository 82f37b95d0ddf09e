using System.Diagnostics;
using System.Runtime.Loader;

namespace Shop;

/// <summary>Programs to debug. Tests find their lines by the comments that end them.</summary>
static class Program
{
    static async Task<int> Main(string[] args)
    { // main
        if (args[0] != "on-cue") return await Run(args[0]);
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            await Run(args[1]);
            Console.WriteLine("done");
        }
        return 0;
    }

    static async Task<int> Run(string name)
    {
        switch (name)
        {
            case "orders": Cart.Checkout(); break;
            case "generics": Generics.Run(); break;
            case "closures": Closures.Run(); break;
            case "awaits": await Awaiting.Run(); break;
            case "threads": Crowd.Run(); break;
            case "parked": Crowd.Park(); break;
            case "storm": Crowd.Storm(Task.Run(Console.ReadLine)); break;
            case "endless": Crowd.Storm(Task.Delay(-1)); break;
            case "throws": Throws(); break;
            case "unhandled": new Thread(() => Fail("for good")).Start(); Thread.Sleep(-1); break;
            case "signals": Signals(); break;
            case "plugin": Plugin(); break;
            case "exit": Environment.Exit(7); break;
        }
        return 0;
    }

    sealed class OutOfStock(string message) : InvalidOperationException(message);

    static void Fail(string why) => throw new OutOfStock(why); // fail

    static void Throws()
    {
        try { int.Parse("x"); }
        catch (FormatException) { }
        foreach (string why in new[] { "first", "second" })
        {
            try
            {
                Fail(why); // call fail
            }
            catch (OutOfStock caught) // catch
            {
                Console.WriteLine(caught.Message); // caught
            }
        }
    }

    static void Signals()
    {
        int answer = 42;
        Debugger.Log(0, "shop", "Größe\u001b[2J\nsecond line\n");
        Debugger.Break(); // break
        Console.WriteLine(answer);
    }

    static void Plugin()
    {
        string path = Path.Combine(Environment.GetEnvironmentVariable("WORKLOADS_FILES")!, "Plugin.dll");
        for (int round = 0; round < 2; round++)
        {
            var context = new AssemblyLoadContext(null, isCollectible: true);
            context.LoadFromAssemblyPath(path).GetType("Plugin.Prices")!.GetMethod("Twice")!.Invoke(null, [round]);
            context.Unload();
            for (int i = 0; i < 3; i++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
    }
}
