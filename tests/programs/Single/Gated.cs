// Fixed work, of which Price has two fifths, in the shape that is asked for: SHAPE ROUNDS PERCENT.
// PERCENT scales the work of Price, or in the shape "all" that of everything.
using System.Runtime.CompilerServices;

static class Gated
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    const MethodImplOptions Inlined = MethodImplOptions.AggressiveInlining;
    static ulong state = 1;
    static object? last;

    // A hundred steps take about a millisecond, and allocate some 100 KB.
    [MethodImpl(Inlined)]
    static void Work(int steps)
    {
        ulong x = state;
        for (int step = 0; step < steps; step++)
        {
            last = new byte[1000];
            for (int i = 0; i < 4000; i++)
            {
                x ^= x << 13;
                x ^= x >> 7;
                x ^= x << 17;
            }
        }
        state = x;
    }

    [MethodImpl(Apart)] static void Price(int percent) => Work(4 * percent);
    [MethodImpl(Apart)] static void Quote(int percent) => Work(4 * percent);
    [MethodImpl(Apart)] static void Render(int percent) => Work(3 * percent);

    [MethodImpl(Apart)]
    static void Serve(string shape, int percent)
    {
        int others = shape == "all" ? percent : 100;
        if (shape == "renamed") Quote(percent);
        else if (shape == "inlined") Work(4 * percent);
        else Price(percent);
        Work(3 * others);
        Render(others);
    }

    static void Main(string[] arguments)
    {
        for (int round = 0; round < int.Parse(arguments[1]); round++)
            Serve(arguments[0], int.Parse(arguments[2]));
    }
}
