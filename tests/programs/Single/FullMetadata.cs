// Its heap of signatures and other blobs is just under 64 KB. Each method has a long signature of
// its own, so a probe in it needs a new one. Each line of input calls them all once.
using System;
using System.Runtime.CompilerServices;
using Wide = (int, int, int, int, int, int, int, int, int, int, int, int, int, int, int, int, int,
    int, int, int, int, int, int, int, int, int, int, int, int, int, int, int, int, int, int, int);

static class Full
{
    const string Of8 = "12345678", Of64 = Of8 + Of8 + Of8 + Of8 + Of8 + Of8 + Of8 + Of8;
    const string Of256 = Of64 + Of64 + Of64 + Of64, Of1K = Of256 + Of256 + Of256 + Of256;
    const string Of4K = Of1K + Of1K + Of1K + Of1K, Of16K = Of4K + Of4K + Of4K + Of4K;
    const string Filler = Of4K + Of4K + Of1K + Of256;

    [MethodImpl(MethodImplOptions.NoInlining)] static (Wide, Wide, byte) A() => default;
    [MethodImpl(MethodImplOptions.NoInlining)] static (Wide, Wide, char) B() => default;
    [MethodImpl(MethodImplOptions.NoInlining)] static (Wide, Wide, long) C() => default;
    [MethodImpl(MethodImplOptions.NoInlining)] static (Wide, Wide, bool) D() => default;
    [MethodImpl(MethodImplOptions.NoInlining)] static (Wide, Wide, uint) E() => default;
    [MethodImpl(MethodImplOptions.NoInlining)] static (Wide, Wide, nint) F() => default;

    public static void CallAll() => _ = (A(), B(), C(), D(), E(), F());
}

static class FullMetadata
{
    static void Main()
    {
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            Full.CallAll();
            Console.WriteLine("done");
        }
    }
}
