using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>Applications that use what the agent uses too.</summary>
static unsafe class Signals
{
    /// <summary>Prints how often SIGINT or SIGTERM came, after waiting a while for a repeat.</summary>
    public static void Count()
    {
        int count = 0;
        void Handle(PosixSignalContext context)
        {
            context.Cancel = true;
            Interlocked.Increment(ref count);
        }
        using var interrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, Handle);
        using var terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, Handle);
        Spin(100);
        Console.WriteLine("ready");
        while (Volatile.Read(ref count) == 0) Spin(5);
        Thread.Sleep(500);
        Console.WriteLine($"signalled {count}");
    }

    [MethodImpl(Kept)]
    static void AfterTakingSignals()
    {
        Spin(1000);
        Sink++;
    }

    /// <summary>Installs handlers, then prints whether they stayed and how often they ran later on.</summary>
    public static void Own(int[] numbers)
    {
        foreach (int number in numbers) Native.take_signal(number);
        Thread.Sleep(700);
        int before = Native.signals_taken();
        AfterTakingSignals();
        Console.WriteLine($"{numbers.All(number => Native.still_has_signal(number) != 0)} {Native.signals_taken() - before}");
    }

    /// <summary>Reuses the number of the agent's descriptor, and prints what was sent to it.</summary>
    public static void StealSocket()
    {
        Thread.Sleep(50);
        int other = Native.steal_socket();
        Spin(500);
        byte received;
        Console.WriteLine(other < 0 ? "not found" : Native.read(other, &received, 1) switch
        {
            < 0 => "untouched",
            0 => "closed",
            _ => "written to",
        });
    }
}
