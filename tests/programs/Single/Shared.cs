// Does known amounts of work when told to, for several clients that watch it at once.
// Each line of input is a command and a number, and gets one line in reply.
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

class Known(string message) : Exception(message);
class Gate;
record struct EarlyCell(long Value);
record struct LateCell(long Value);

static class Shared
{
    static readonly List<object> kept = [];
    static volatile bool stopping;
    static Thread? storm;
    static long sink, rounds;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Spin(int steps)
    {
        long sum = sink;
        for (int i = 0; i < steps; i++) sum = sum * 31 + i;
        sink = sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Seventy() { Spin(700_000); sink++; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Thirty() { Spin(300_000); sink++; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Sleeps() { Thread.Sleep(Timeout.Infinite); sink++; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Throw()
    {
        try { throw new Known("as expected"); } catch (Known) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Contend()
    {
        var gate = new Gate();
        var waiter = new Thread(() => Waits(gate));
        lock (gate)
        {
            long before = Monitor.LockContentionCount;
            waiter.Start();
            while (Monitor.LockContentionCount == before) Thread.Sleep(1);
            Thread.Sleep(1);
        }
        waiter.Join();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Waits(Gate gate) { lock (gate) sink++; }

    static void Compile()
    {
        var method = new DynamicMethod("Fresh", typeof(void), []);
        method.GetILGenerator().Emit(OpCodes.Ret);
        method.CreateDelegate<Action>()();
    }

    static void Storm()
    {
        for (rounds = 0; !stopping; rounds++)
        {
            for (int i = 0; i < 10; i++) Throw();
            Contend();
            Compile();
            GC.Collect(0);
        }
    }

    static Thread Start(ThreadStart work, string name)
    {
        var thread = new Thread(work) { IsBackground = true, Name = name };
        thread.Start();
        return thread;
    }

    static long Do(string command, int count)
    {
        for (int i = 0; i < count; i++)
        {
            if (command == "throw") Throw();
            if (command == "early") kept.Add(new EarlyCell[128]);
            if (command == "late") kept.Add(new LateCell[128]);
            if (command == "many") kept.Add(new Gate());
            if (command == "collect") GC.Collect();
        }
        if (command == "spin") Start(() => { while (true) { Seventy(); Thirty(); } }, "spinner");
        if (command == "storm") storm = Start(Storm, "storm");
        if (command != "calm") return count;
        stopping = true;
        storm!.Join();
        return rounds;
    }

    static void Main()
    {
        Start(Sleeps, "sleeper");
        Console.WriteLine("ready");
        while (Console.ReadLine()?.Split(' ') is [var command, var count])
            Console.WriteLine(Do(command, int.Parse(count)));
    }
}
