using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>Methods that the compiler renames or the runtime makes. Each calls Spin once.</summary>
public static class Names
{
    static int ms;

    [MethodImpl(Kept)]
    public static void Busy()
    {
        Spin(ms);
        Sink++;
    }

    class Box<T>
    {
        [MethodImpl(Kept)] public void Open() => Busy();

        public class Lid<TColour>
        {
            [MethodImpl(Kept)] public void Paint<TBrush>() => Busy();
        }
    }

    class Thing : IDisposable
    {
        [MethodImpl(Kept)] public Thing() => Busy();

        [MethodImpl(Kept)] void IDisposable.Dispose() => Busy();
    }

    static async Task Awaits<T>()
    {
        await Task.Yield();
        Busy();
    }

    static IEnumerable<int> Iterates()
    {
        Busy();
        yield return 1;
    }

    static void HasLambdas()
    {
        int captured = ms;
        Action lambda = () => Spin(captured);
        lambda();
        Local();

        [MethodImpl(Kept)]
        static void Local() => Busy();
    }

    static Task HasAsyncLambda() => Task.Run(async () =>
    {
        await Task.Yield();
        Busy();
    });

    public static void EmitCallToBusy(ILGenerator il)
    {
        il.Emit(OpCodes.Call, typeof(Names).GetMethod(nameof(Busy))!);
        il.Emit(OpCodes.Nop);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Ret);
    }

    public static void RunDynamic(string name)
    {
        var method = new DynamicMethod(name, typeof(int), []);
        EmitCallToBusy(method.GetILGenerator());
        Sink += method.CreateDelegate<Func<int>>()();
    }

    public static void RunEmitted(string typeName, AssemblyBuilderAccess access)
    {
        var module = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Emitted"), access).DefineDynamicModule("Emitted");
        var type = module.DefineType(typeName, TypeAttributes.Public);
        type.DefineGenericParameters("TItem");
        EmitCallToBusy(type.DefineMethod("Go", MethodAttributes.Public | MethodAttributes.Static, typeof(int), []).GetILGenerator());
        Sink += type.CreateType().MakeGenericType(typeof(string)).GetMethod("Go")!.CreateDelegate<Func<int>>()();
    }

    /// <summary>One name, for a method, a thread, a type and an event.</summary>
    public static void Hostile()
    {
        const string Name = "=cmd;\"'</script><!--\n\u001b[2J\ud800";
        SetTime(100);
        var module = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Odd"), AssemblyBuilderAccess.Run).DefineDynamicModule("Odd");
        var type = module.DefineType(Name, TypeAttributes.Public, typeof(Exception)).CreateType();
        using var source = new System.Diagnostics.Tracing.EventSource("Test-Odd", System.Diagnostics.Tracing.EventSourceSettings.EtwSelfDescribingEventFormat);
        Start(() =>
        {
            RunDynamic(Name);
            source.Write(Name[..^1]);
            try { throw (Exception)Activator.CreateInstance(type)!; }
            catch (Exception) { Sink++; }
        }, Name).Join();
    }

    public static void SetTime(int each) => ms = each;

    public static void Run(int each)
    {
        SetTime(each);
        new Box<int>().Open();
        new Box<string>().Open();
        new Box<KeyValuePair<string, long?>>.Lid<DayOfWeek>().Paint<double>();
        ((IDisposable)new Thing()).Dispose();
        Awaits<byte>().Wait();
        Sink += Iterates().Sum();
        HasLambdas();
        HasAsyncLambda().Wait();
        Hidden.Run();
        RunEmitted("Made.AtRunTime", AssemblyBuilderAccess.Run);
        RunDynamic("a;b\n</script>\u001b[31m\"é");
        Start(Busy, "thread;\n</script>\u001b[2J\ud800").Join();
    }
}

file static class Hidden
{
    [MethodImpl(Kept)] public static void Run() => Names.Busy();
}
