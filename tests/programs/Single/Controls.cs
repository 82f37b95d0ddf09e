// Puts the text of its argument wherever corscope may come across text, until its input ends.
using System;
using System.Collections.Generic;
using System.Diagnostics.Metrics;
using System.Diagnostics.Tracing;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

[EventSource(Name = "Controls")]
sealed class Log : EventSource
{
    public void Said(string text) => WriteEvent(1, text);
}

public static class Controls
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Fail(string text) => throw new InvalidOperationException(text);

    static void Main(string[] args)
    {
        string text = args[0];
        using var log = new Log();
        using var meter = new Meter("Controls.Meter");
        var tag = new KeyValuePair<string, object?>(text, text);
        meter.CreateObservableGauge("level", () => new Measurement<int>(1, tag), text, text);

        var method = new DynamicMethod(text, null, [typeof(string)]);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Call, typeof(Controls).GetMethod(nameof(Fail))!);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Call, typeof(GC).GetMethod(nameof(GC.KeepAlive))!);
        il.Emit(OpCodes.Ret);
        var fail = method.CreateDelegate<Action<string>>();

        void Work()
        {
            for (; ; Thread.Sleep(50))
            {
                log.Said(text);
                try { fail(text); }
                catch (InvalidOperationException) { }
            }
        }

        new Thread(Work) { Name = text, IsBackground = true }.Start();
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }
}
