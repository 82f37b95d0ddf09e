// A script host: it loads the image and the PDB that its arguments name from bytes, before or after
// it is ready, and runs Script.Run for each line of input.
using System;
using System.IO;
using System.Reflection;

public static class FromBytes
{
    static void Main(string[] args)
    {
        Assembly Load() =>
            Assembly.Load(File.ReadAllBytes(args[1]), args.Length > 2 ? File.ReadAllBytes(args[2]) : null);
        void Run(Assembly script, int ms) =>
            script.GetType("Script")!.GetMethod("Run")!.CreateDelegate<Action<int>>()(ms);

        var script = args[0] == "early" ? Load() : null;
        if (args[0] == "once")
            Run(Load(), 300);
        else
            Console.WriteLine("ready");
        while (args[0] != "once" && Console.ReadLine() != null)
        {
            Run(script ??= Load(), 300);
            Console.WriteLine("done");
        }
    }
}
