// Waits with two arrays that nothing holds but a span and a `fixed` statement.
using System;
using System.Runtime.CompilerServices;

namespace Spans;

record struct InSpan(int Value);

record struct InPointer(int Value);

static unsafe class Host
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static Span<T> Make<T>() => new T[1000];

    // Unoptimised code would keep a second, ordinary reference to the pinned array.
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static int Main()
    {
        var span = Make<InSpan>();
        fixed (InPointer* pointer = Make<InPointer>())
        {
            Console.WriteLine("ready");
            Console.In.ReadToEnd();
            return span[0].Value + pointer->Value;
        }
    }
}
