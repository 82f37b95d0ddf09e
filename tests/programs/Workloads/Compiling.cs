using System.Reflection.Emit;
using System.Runtime;
using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

class Shelf<T>
{
    public class Label;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long Twice(long x) => x * 2;
}

/// <summary>Code of each tier.</summary>
static class Compiling
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Small(long x) => x + 1;

    /// <summary>The compiler asks whether it may inline this, and then decides against it.</summary>
    static long Large(long x)
    {
        for (int i = 0; i < 3; i++)
        {
            if (x % 7 == 0) Console.Error.Write(x == -1 ? "a" : "");
            else if (x % 11 == 0) Console.Error.Write(x == -2 ? "b" : "");
            else if (x % 13 == 0) Console.Error.Write(x == -3 ? "c" : "");
        }
        return x;
    }

    [MethodImpl(Kept | MethodImplOptions.AggressiveOptimization)]
    static long Optimised(long x) => Small(x) + Small(x * 3) + Shelf<int>.Twice(x) + Large(x);

    [MethodImpl(Kept)]
    static long Hot(long x) => x * 31 + 7;

    [MethodImpl(Kept)]
    static void LongLoop()
    {
        for (int i = 0; i < 1_000_000; i++) Sink += i;
    }

    [MethodImpl(Kept)]
    static void Once() => Sink += new Shelf<string[]>.Label().GetHashCode();

    [MethodImpl(Kept)]
    static void LoadsAnAssembly() => Sink += System.Numerics.BigInteger.Parse("12345678901234567890123").Sign;

    /// <summary>A method that takes far longer to compile than any other.</summary>
    static void CompilesAMonster()
    {
        var method = new DynamicMethod("Monster", typeof(long), [typeof(long)]);
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        for (int i = 0; i < 3000; i++)
        {
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldc_I8, (long)i + 3);
            il.Emit(OpCodes.Rem);
            il.Emit(OpCodes.Add);
            il.Emit(OpCodes.Starg_S, (byte)0);
            il.Emit(OpCodes.Ldarg_0);
        }
        il.Emit(OpCodes.Ret);
        Sink += method.CreateDelegate<Func<long, long>>()(1);
    }

    public static void Run()
    {
        Once();
        LongLoop();
        LoadsAnAssembly();
        CompilesAMonster();
        Sink += Optimised(1);
        // Tiering waits for 100 ms of calm, counts calls, and may do both twice.
        for (int i = 0; i < 60; i++)
        {
            for (int call = 0; call < 100; call++) Sink += Hot(call);
            Thread.Sleep(10);
        }
    }

    /// <summary>Prints how many compilations this thread has made since, and their nanoseconds.</summary>
    public static void Counted(long countBefore, TimeSpan timeBefore)
    {
        Run();
        long count = JitInfo.GetCompiledMethodCount(true) - countBefore;
        long ticks = (JitInfo.GetCompilationTime(true) - timeBefore).Ticks;
        Console.WriteLine(count.ToString() + " " + (ticks * 100).ToString());
    }
}
