// Uses known amounts of memory when told to. Each line of input is a command and a number, which is
// mostly of megabytes, and gets one line in reply.
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.MemoryMappedFiles;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Use
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    const MethodImplOptions Optimised = Apart | MethodImplOptions.AggressiveOptimization;
    const int MB = 1 << 20, Block = 16 << 10;
    const string Library = "allocating_lazy", Late = "allocating_now";

    [DllImport("libc")] static extern nint malloc(nint size);
    [DllImport("libc")] static extern void free(nint block);
    [DllImport("libc", SetLastError = true)] static extern nint calloc(nint count, nint size);
    [DllImport("libc")] static extern nint valloc(nint size);
    [DllImport(Library)] static extern nint library_allocate(string way, nint size);
    [DllImport(Library)] static extern void library_churn(nint size);
    [DllImport(Library)] static extern long library_slots();
    [DllImport(Library)] static extern int library_thread_and_fork();
    [DllImport(Library)] static extern long library_bytes_in_use();
    [DllImport(Late, EntryPoint = "library_allocate")] static extern nint Later(string way, nint size);

    static readonly List<nint> blocks = new(1 << 16);
    static readonly List<object> kept = [];
    static volatile bool stopping;
    static Thread? storm;
    static long rounds;

    static string PathOf(string name) =>
        $"{Environment.GetEnvironmentVariable("WORKLOADS_FILES")}/lib{name}.so";

    static void Fill(nint block, int size) => new Span<byte>((void*)block, size).Fill(1);

    [MethodImpl(Apart)]
    static void Leak(int size)
    {
        blocks.Add((nint)NativeMemory.Alloc((nuint)size));
        Fill(blocks[^1], size);
    }

    [MethodImpl(Apart)] static void Churn(int size) => NativeMemory.Free(NativeMemory.Alloc((nuint)size));
    [MethodImpl(Apart)] static void ByMarshal() => blocks.Add(Marshal.AllocHGlobal(Block));
    [MethodImpl(Apart)] static void ByLibrary(string way) => blocks.Add(library_allocate(way, Block));
    [MethodImpl(Apart)] static void ByLateLibrary() => blocks.Add(Later("malloc", Block));
    [MethodImpl(Apart)] static void ByStub() => blocks.Add(calloc(1, Block));
    [MethodImpl(Apart)] static void ByLateImport() => blocks.Add(valloc(Block));
    [MethodImpl(Optimised)] static void ByImport() => blocks.Add(malloc(Block));
    [MethodImpl(Optimised)] static void ChurnByImport() => free(malloc(Block));

    static void Repeat(long count, Action step)
    {
        for (long i = 0; i < count; i++) step();
    }

    static void LoadAndUnload()
    {
        nint library = NativeLibrary.Load(PathOf(Late));
        ((delegate* unmanaged<nint, void>)NativeLibrary.GetExport(library, "library_churn"))(1 << 18);
        NativeLibrary.Free(library);
    }

    static void Storm()
    {
        for (rounds = 0; !stopping; rounds++)
        {
            Repeat(1000, ChurnByImport);
            LoadAndUnload();
            if (library_thread_and_fork() != 0) Environment.FailFast("a child failed");
        }
    }

    // Every eighth block stays, so that malloc cannot give the rest back.
    static void Fragment(int megabytes, int size)
    {
        var all = new nint[megabytes * (MB / size)];
        for (int i = 0; i < all.Length; i++) Fill(all[i] = (nint)NativeMemory.Alloc((nuint)size), size);
        for (int i = 0; i < all.Length; i++)
            if (i % 8 != 7) NativeMemory.Free((void*)all[i]);
    }

    static void OnThread(ThreadStart work)
    {
        var thread = new Thread(work);
        thread.Start();
        thread.Join();
    }

    static void FillStackAndSleep(object? filled)
    {
        Span<byte> room = stackalloc byte[MB];
        room.Fill(1);
        ((SemaphoreSlim)filled!).Release();
        Thread.Sleep(Timeout.Infinite);
    }

    // A mapping comes before each thread, so that the kernel may merge it with the stack.
    static void StartThread()
    {
        Fill(library_allocate("mmap", MB), MB);
        using var filled = new SemaphoreSlim(0);
        new Thread(FillStackAndSleep, 2 * MB) { IsBackground = true }.Start(filled);
        filled.Wait();
    }

    static void MapFile(int megabytes)
    {
        var file = new FileStream(Path.GetTempFileName(), FileMode.Open, FileAccess.ReadWrite,
            FileShare.None, 0, FileOptions.DeleteOnClose);
        var view = MemoryMappedFile.CreateFromFile(file, null, megabytes * MB,
            MemoryMappedFileAccess.ReadWrite, HandleInheritability.None, false).CreateViewAccessor();
        Fill(view.SafeMemoryMappedViewHandle.DangerousGetHandle(), megabytes * MB);
        kept.AddRange([file, view]);
    }

    static void Keep(byte[] array)
    {
        array.AsSpan().Fill(1);
        kept.Add(array);
    }

    static long Do(string command, int number)
    {
        long count = (long)number * MB / Block;
        switch (command)
        {
            case "leak": Repeat(number * 1024L, () => Leak(1024)); break;
            case "leak-large": Repeat(number, () => Leak(MB)); break;
            case "churn": Repeat(number * 256L, () => Churn(4096)); break;
            case "churn-library": Repeat(count, () => library_churn(Block)); break;
            case "churn-import": Repeat(count, ChurnByImport); break;
            case "free": blocks.ForEach(block => NativeMemory.Free((void*)block)); blocks.Clear(); break;
            case "marshal": Repeat(count, ByMarshal); break;
            case "late-library": Repeat(count, ByLateLibrary); break;
            case "import": Repeat(count, ByImport); break;
            case "stub": Repeat(count, ByStub); break;
            case "late-import": Repeat(count, ByLateImport); break;
            case "fragment": Fragment(number, 1024); break;
            case "fragment-arena": OnThread(() => Fragment(number, 64 << 10)); break;
            case "map": Fill(library_allocate("mmap", number * MB), number * MB); break;
            case "untouched": blocks.Add(library_allocate("malloc", number * MB)); break;
            case "threads": Repeat(number, StartThread); break;
            case "file": MapFile(number); break;
            case "old": Repeat(count, () => Keep(new byte[Block])); GC.Collect(); GC.Collect(); break;
            case "large": Repeat(number, () => Keep(new byte[MB])); break;
            case "pinned": Repeat(number, () => Keep(GC.AllocateArray<byte>(MB, pinned: true))); break;
            case "drop": kept.Clear(); GC.Collect(); break;
            case "collections": return GC.CollectionCount(0);
            case "committed": GC.Collect(); return GC.GetGCMemoryInfo().TotalCommittedBytes;
            case "in-use": return library_bytes_in_use();
            case "slots": return library_slots();
            case "storm": stopping = false; (storm = new Thread(Storm)).Start(); break;
            case "calm": stopping = true; storm!.Join(); return rounds;
            default: Repeat(count, () => ByLibrary(command)); break;
        }
        return number;
    }

    static void Main()
    {
        NativeLibrary.SetDllImportResolver(typeof(Use).Assembly,
            (name, _, _) => name == "libc" ? 0 : NativeLibrary.Load(PathOf(name)));
        // These are bound before the methods above are compiled, which so get their addresses.
        free(malloc(1));
        free(calloc(1, 1));
        ByImport();
        ChurnByImport();
        library_slots();
        Console.WriteLine("ready");
        while (Console.ReadLine()?.Split(' ') is [var command, var number])
            Console.WriteLine(Do(command, int.Parse(number)));
    }
}
