// Methods whose very first instruction faults once they are optimised. Each line of input calls each
// of them well, badly and well again, and prints what came of that.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

public class Faults
{
    int count = 1;
    double weight = 2;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Read(Faults? it) => it!.count;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Write(int a, int b, int c, int d, Faults? it) => it!.count = 3;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static double Weigh(Faults? it) => it!.weight;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Divide(int a, int b) => a / b;

    // Several threads pass through Read without a pause, and some always fault there.
    static void StartCrowd()
    {
        foreach (var it in new[] { new Faults(), new Faults(), null, null, null })
        {
            new Thread(() =>
            {
                for (; ; Thread.Sleep(1))
                    try { if (Read(it) != 1 || it == null) Environment.Exit(9); }
                    catch (NullReferenceException) { }
            }) { IsBackground = true }.Start();
        }
    }

    static void Main(string[] args)
    {
        if (args.Length > 0)
            StartCrowd();
        Action<Faults?>[] calls =
            [it => Read(it), it => Write(0, 0, 0, 0, it), it => Weigh(it), it => Divide(1, it == null ? 0 : 1)];
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            int thrown = 0;
            foreach (var call in calls)
                foreach (var it in new[] { new Faults(), null, new Faults() })
                    try { call(it); }
                    catch (SystemException) { thrown++; }
            Console.WriteLine($"{thrown}\ndone");
        }
    }
}
