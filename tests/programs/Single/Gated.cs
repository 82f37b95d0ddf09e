// Work of which Price has two fifths, in the shape that is asked for: SHAPE ROUNDS PERCENT.
// PERCENT scales the work of Price. The shape "timed" takes 100 ms of CPU time a round, however fast
// the machine is, and the others allocate a megabyte.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Gated
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    const MethodImplOptions Inlined = MethodImplOptions.AggressiveInlining;
    static bool isTimed;
    static object? last;

    [DllImport("libc")]
    static extern int clock_gettime(int clock, long[] time);

    static readonly long[] now = new long[2];

    [MethodImpl(Inlined)]
    static long ThreadNanoseconds()
    {
        clock_gettime(3, now);
        return now[0] * 1_000_000_000 + now[1];
    }

    // A step is 0.1 ms or a kilobyte.
    [MethodImpl(Inlined)]
    static void Work(int steps)
    {
        long end = ThreadNanoseconds() + steps * 100_000L;
        while (isTimed && ThreadNanoseconds() < end) continue;
        for (int step = 0; !isTimed && step < steps; step++) last = new byte[1000];
    }

    [MethodImpl(Apart)] static void Price(int percent) => Work(4 * percent);
    [MethodImpl(Apart)] static void Quote(int percent) => Work(4 * percent);
    [MethodImpl(Apart)] static void Render() => Work(300);

    [MethodImpl(Apart)]
    static void Serve(string shape, int percent)
    {
        if (shape == "renamed") Quote(percent);
        else if (shape == "inlined") Work(4 * percent);
        else Price(percent);
        Work(300);
        Render();
    }

    static void Main(string[] arguments)
    {
        isTimed = arguments[0] == "timed";
        for (int round = 0; round < int.Parse(arguments[1]); round++)
            Serve(arguments[0], int.Parse(arguments[2]));
    }
}
