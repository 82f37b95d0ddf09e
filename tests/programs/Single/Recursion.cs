// Recursions that measure their own stack. For each line of input, a thread runs the one that is named.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

sealed unsafe class Link
{
    public static long Lowest;
    public Link? Next;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Mark()
    {
        int local;
        Lowest = (long)&local;
        return 0;
    }

    public int Length()
    {
        if (Next == null)
            return Mark();
        return 1 + Next.Length(); // recurses
    }

    public int Weight => 1;

    public int Sum() => Next == null ? Mark() : Weight + Next.Sum();
}

static unsafe class Brink
{
    [DllImport("libc")]
    static extern nint pthread_self();

    [DllImport("libc")]
    static extern int pthread_getattr_np(nint thread, byte* attributes);

    [DllImport("libc")]
    static extern int pthread_attr_getstack(byte* attributes, out long end, out long size);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Inspect(object nested) => nested is List<object> list ? list.Count : 0;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(long floor, object nested)
    {
        byte* padding = stackalloc byte[256];
        return (long)padding > floor ? 1 + Descend(floor, nested) : Inspect(nested);
    }

    // The first call is made with room to spare, as the runtime compiles the method there.
    public static void Run(int room)
    {
        object nested = 1.5m;
        for (int i = 0; i < 12; i++)
            nested = new List<object> { new KeyValuePair<double, object>(0.1, nested) };
        byte* attributes = stackalloc byte[256];
        pthread_getattr_np(pthread_self(), attributes);
        pthread_attr_getstack(attributes, out long end, out _);
        Inspect("shallow");
        Descend(end + room, nested);
        Descend(end + room + 2000, nested);
    }
}

static class Program
{
    const int Depth = 1000;

    static Link Chain(int length)
    {
        Link? first = null;
        for (int i = 0; i < length; i++)
            first = new Link { Next = first };
        return first!;
    }

    static void PrintFrameSize(Func<Link, int> recursion)
    {
        recursion(Chain(Depth));
        long shallow = Link.Lowest;
        recursion(Chain(2 * Depth));
        Console.WriteLine((shallow - Link.Lowest) / Depth);
    }

    static void Main(string[] args)
    {
        Func<Link, int> recursion = args[0] == "sum" ? link => link.Sum() : link => link.Length();
        // Long enough for the optimised tier to take over.
        for (int i = 0; i < 60 && args[0] != "brink"; i++, Thread.Sleep(10))
            recursion(Chain(100));
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            ThreadStart work = args[0] == "brink"
                ? () => Brink.Run(int.Parse(args[1]))
                : () => PrintFrameSize(recursion);
            var thread = new Thread(work, 1 << 20);
            thread.Start();
            thread.Join();
            Console.WriteLine("done");
        }
    }
}
