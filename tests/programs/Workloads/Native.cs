using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Workloads;

static unsafe class Native
{
    const string Library = "workloads", Allocating = "allocating_lazy";

    /// <summary>Holds the native libraries and the plugin.</summary>
    public static readonly string Folder = Environment.GetEnvironmentVariable("WORKLOADS_FILES")!;

    [ModuleInitializer]
    internal static void Resolve() => NativeLibrary.SetDllImportResolver(
        typeof(Native).Assembly,
        (name, _, _) => name is Library or Allocating ? NativeLibrary.Load($"{Folder}/lib{name}.so") : 0);

    [DllImport(Library)] public static extern long thread_cpu_ns();
    [DllImport(Library)] public static extern void native_spin(long ms);
    [DllImport(Library, EntryPoint = "_ZN4shop6Engine3runEl")] public static extern void mangled_spin(long ms);
    [DllImport(Library)] public static extern void native_call_back(delegate* unmanaged<void> callback);
    [DllImport(Library)] public static extern void native_thread(long ms, int blockSignals);
    [DllImport(Library)] public static extern void churn_malloc();
    [DllImport(Library)] public static extern void churn_library(string path);
    [DllImport(Library)] public static extern int fork_and_wait(string? program);
    [DllImport(Library)] public static extern int count_interrupted_waits(int rounds);
    [DllImport(Library)] public static extern void take_signal(int number);
    [DllImport(Library)] public static extern int signals_taken();
    [DllImport(Library)] public static extern int still_has_signal(int number);
    [DllImport(Library)] public static extern int steal_socket();
    [DllImport(Library)] public static extern int wait_in_poll(int ms);
    [DllImport(Library)] public static extern int wait_in_recv(int ms);
    [DllImport(Allocating)] public static extern long library_time_pairs(long count);

    [DllImport("libc")] public static extern int open(string path, int flags);
    [DllImport("libc")] public static extern nint read(int fd, byte* buffer, nint size);
    [DllImport("libc")] public static extern nint memcpy(byte* to, byte* from, nint size);
    [DllImport("libc")] public static extern int kill(int pid, int signal);
    [DllImport("libc")] public static extern void exit(int status);
}

static class Work
{
    public const MethodImplOptions Kept = MethodImplOptions.NoInlining;

    /// <summary>Results go here, so that no work is optimised away and no call is a tail call.</summary>
    public static long Sink;

    /// <summary>Uses this much of the calling thread's CPU time.</summary>
    [MethodImpl(Kept)]
    public static void Spin(double ms)
    {
        long sum = 0;
        for (long end = Native.thread_cpu_ns() + (long)(ms * 1e6); Native.thread_cpu_ns() < end;)
        {
            for (int i = 0; i < 20_000; i++) sum = sum * 31 + i;
        }
        Sink += sum;
    }

    [MethodImpl(Kept)]
    public static void Repeat(int ms, Action work)
    {
        for (long end = Native.thread_cpu_ns() + ms * 1_000_000L; Native.thread_cpu_ns() < end;) work();
    }

    public static Thread Start(ThreadStart work, string? name = null)
    {
        var thread = new Thread(work) { IsBackground = true, Name = name };
        thread.Start();
        return thread;
    }

    public static void StartIdleThreads(int count)
    {
        var never = new ManualResetEvent(false);
        for (int i = 0; i < count; i++) Start(() => never.WaitOne(), "waiter");
    }
}
