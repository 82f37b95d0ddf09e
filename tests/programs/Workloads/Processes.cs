using System.Diagnostics;
using System.Runtime.CompilerServices;
using static Workloads.Work;

namespace Workloads;

/// <summary>Children, streams and ways to end.</summary>
static class Processes
{
    public static Process StartSelf(params string[] arguments)
    {
        var start = new ProcessStartInfo(Environment.ProcessPath!, arguments);
        return Process.Start(start)!;
    }

    /// <summary>Starts many children from a large process, and prints one's signal settings.</summary>
    public static void Spawn(int count)
    {
        var resident = new byte[512 << 20];
        resident.AsSpan().Fill(1);
        int failures = 0;
        for (int i = 0; i < count; i++)
        {
            using var child = Process.Start("/bin/true");
            child.WaitForExit();
            failures += child.ExitCode == 0 ? 0 : 1;
        }
        for (int i = 0; i < 10; i++) failures += Native.fork_and_wait(i % 2 == 0 ? "/bin/true" : null) == 0 ? 0 : 1;
        Process.Start("grep", ["^Sig[BIP]", "/proc/self/status"]).WaitForExit();
        Console.WriteLine($"{failures} failed");
        GC.KeepAlive(resident);
    }

    public static int Family()
    {
        Process[] children = [StartSelf("flood", "50"), StartSelf("recurse", "3", "300")];
        Spin(300);
        foreach (Process child in children) child.WaitForExit();
        return 5 + children.Sum(child => child.ExitCode);
    }

    [MethodImpl(Kept)]
    public static void Flood(int megabytes)
    {
        using Stream output = Console.OpenStandardOutput();
        var block = new byte[1 << 20];
        block.AsSpan().Fill((byte)'x');
        Spin(5 * megabytes);
        for (int i = 0; i < megabytes; i++) output.Write(block);
    }

    /// <summary>Leaves a child behind, as build servers do.</summary>
    public static void Daemon()
    {
        StartSelf("until-input");
        Spin(500);
    }

    /// <summary>Prints its id, works until standard input closes, and says so.</summary>
    [MethodImpl(Kept)]
    public static void UntilInput()
    {
        Console.WriteLine(Environment.ProcessId);
        Thread reader = Start(() => Console.In.ReadToEnd());
        Names.SetTime(1);
        while (reader.IsAlive)
        {
            Names.RunDynamic("KeepsCompiling");
            Spin(5);
        }
        Console.WriteLine("finished");
    }

    public static int Echo(int status)
    {
        Console.Write(Console.In.ReadToEnd().ToUpperInvariant());
        Console.Error.WriteLine("on standard error");
        return status;
    }

    [MethodImpl(Kept)]
    static void BeforeDying()
    {
        Spin(1200);
        Sink++;
    }

    public static void Die(string how)
    {
        BeforeDying();
        if (how == "kill") Native.kill(Environment.ProcessId, 9);
        if (how == "overflow") Shapes.Recurse(int.MaxValue, 0);
        throw new InvalidOperationException("nobody catches this");
    }
}
