using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>Programs that are large in some way, and one that times the samples taken of it.</summary>
static class Sizes
{
    const int MethodsOfAType = 100;

    /// <summary>Compiles that many methods of Many.Type0, Many.Type1 and so on, and starts that many threads.</summary>
    public static void Many(int threads, int methods)
    {
        ModuleBuilder? module = null;
        for (int i = 0; i < methods / MethodsOfAType; i++)
        {
            // A module takes ever longer to add to.
            if (i % 20 == 0) module = AssemblyBuilder.DefineDynamicAssembly(new($"Many{i}"), AssemblyBuilderAccess.Run).DefineDynamicModule("Many");
            TypeBuilder type = module!.DefineType($"Many.Type{i}");
            for (int j = 0; j < MethodsOfAType; j++) type.DefineMethod($"Method{j}", MethodAttributes.Static).GetILGenerator().Emit(OpCodes.Ret);
            foreach (MethodInfo method in type.CreateType().GetMethods(BindingFlags.Static | BindingFlags.NonPublic)) RuntimeHelpers.PrepareMethod(method.MethodHandle);
        }
        StartIdleThreads(threads);
        Running.UntilClosed();
    }

    [MethodImpl(Kept | MethodImplOptions.AggressiveOptimization)]
    static void FindGapsBelow(int depth, List<long> gaps)
    {
        if (depth > 0) FindGapsBelow(depth - 1, gaps);
        else
        {
            for (long last = Stopwatch.GetTimestamp(), end = last + Stopwatch.Frequency, now; last < end; last = now)
            {
                now = Stopwatch.GetTimestamp();
                if (now - last > 500) gaps.Add(now - last);
            }
        }
        Sink++;
    }

    /// <summary>Prints how long a kernel tick holds up a thread of 30 frames: the median of a second's longest gaps.</summary>
    public static void Interruptions(int ticksASecond)
    {
        List<long> gaps = new(100_000);
        Start(() => FindGapsBelow(23, gaps)).Join();
        Console.WriteLine($"{{\"microseconds\":{gaps.OrderDescending().Take(ticksASecond / 2).Last() / 1e3}}}");
    }
}
