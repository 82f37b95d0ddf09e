// Touches fresh pages in two methods, three to one.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class PageFaults
{
    const MethodImplOptions Optimised = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    const int PageSize = 4096, ReadWrite = 3, PrivateAnonymous = 0x22;

    [DllImport("libc")] static extern byte* mmap(void* address, nint size, int protection, int flags, int fd, nint offset);
    [DllImport("libc")] static extern int munmap(void* address, nint size);

    [MethodImpl(Optimised)]
    static void Many(byte* pages)
    {
        for (int i = 0; i < 300; i++) pages[i * PageSize] = 1;
    }

    [MethodImpl(Optimised)]
    static void Few(byte* pages)
    {
        for (int i = 300; i < 400; i++) pages[i * PageSize] = 1;
    }

    static void Main()
    {
        for (int round = 0; round < 500; round++)
        {
            byte* pages = mmap(null, 400 * PageSize, ReadWrite, PrivateAnonymous, -1, 0);
            Many(pages);
            Few(pages);
            munmap(pages, 400 * PageSize);
            Thread.Sleep(2);
        }
    }
}
