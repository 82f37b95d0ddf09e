// Gives its main thread alone a seccomp filter that kills for timer calls, and then keeps it busy.
using System;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class OwnFilter
{
    [DllImport("libc")] static extern int prctl(int option, nint a, void* b, nint c, nint d);

    static ulong Rule(ulong code, ulong ifTrue, ulong ifFalse, ulong value) =>
        code | ifTrue << 16 | ifFalse << 24 | value << 32;

    static void Main()
    {
        const int NoNewPrivileges = 38, SetSeccomp = 22, Filter = 2, TimerCreate = 222, TimerSetTime = 223;
        const ulong Load = 0x20, IfEqual = 0x15, Return = 0x06, Kill = 0x80000000, Allow = 0x7fff0000;
        bool isClosed = false;
        new Thread(() => { Console.In.ReadToEnd(); Volatile.Write(ref isClosed, true); }).Start();
        ulong* rules = stackalloc ulong[]
        {
            Rule(Load, 0, 0, 0), Rule(IfEqual, 2, 0, TimerCreate), Rule(IfEqual, 1, 0, TimerSetTime),
            Rule(Return, 0, 0, Allow), Rule(Return, 0, 0, Kill),
        };
        nint* program = stackalloc nint[] { 5, (nint)rules };
        if (prctl(NoNewPrivileges, 1, null, 0, 0) != 0 || prctl(SetSeccomp, Filter, program, 0, 0) != 0)
            throw new InvalidOperationException("the filter was refused");
        Console.WriteLine("ready");
        while (!Volatile.Read(ref isClosed)) Thread.SpinWait(100);
    }
}
