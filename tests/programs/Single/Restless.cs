// Does, without a pause, all that makes the runtime talk to a debugger. Each line of input is
// answered once every kind of work has been done again, so an answer shows that nothing is frozen.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.Loader;
using System.Threading;

public static class Restless
{
    static readonly byte[] Image = File.ReadAllBytes(typeof(Restless).Assembly.Location);
    [ThreadStatic] static int loads;

    static readonly Dictionary<string, Action> Kinds = new()
    {
        ["load"] = Load,
        ["collect"] = () => { GC.Collect(); Thread.Sleep(20); },
        ["allocate"] = () => GC.Collect(0),
        ["start"] = Start,
        ["visit"] = () => Visit(0),
        ["log"] = () => Debugger.Log(0, null, string.Concat(Enumerable.Repeat("a line\n", 20))),
        ["throw"] = Throw,
    };

    static int Visit(int count) => count + 1;

    static void Load()
    {
        var context = new AssemblyLoadContext("plug-in", isCollectible: true);
        context.LoadFromStream(new MemoryStream(Image));
        context.Unload();
        // Unloading can fall behind for good, and the debugging library needs minutes for
        // thousands of assemblies.
        if (++loads % 50 == 0)
            GC.WaitForPendingFinalizers();
    }

    static void Start()
    {
        var threads = Enumerable.Range(0, 4).Select(i => new Thread(() => Visit(i))).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    static void Throw()
    {
        try { throw new InvalidOperationException(); }
        catch (InvalidOperationException) { }
    }

    static void Main(string[] kinds)
    {
        var rounds = new long[kinds.Length];
        foreach (int i in Enumerable.Range(0, kinds.Length))
        {
            new Thread(() =>
            {
                for (; ; Thread.Sleep(2))
                {
                    Kinds[kinds[i]]();
                    Interlocked.Increment(ref rounds[i]);
                }
            }) { IsBackground = true }.Start();
        }
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            var before = rounds.ToArray();
            while (rounds.Zip(before).Any(pair => pair.First < pair.Second + 2))
                Thread.Sleep(1);
            Console.WriteLine("done");
        }
    }
}
