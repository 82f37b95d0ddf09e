// A library for FromBytes.cs to load.
using System;
using System.Diagnostics;
using System.Threading.Tasks;

public static class Script
{
    public static void Run(int ms)
    {
        int doubled = Twice(21).Result;
        long sum = 0;
        for (long start = Cpu(); Cpu() - start < ms;)
            for (int i = 0; i < 1_000_000; i++) sum += i; // spin
        Console.WriteLine(doubled + sum % 1); // print
    }

    static async Task<int> Twice(int number)
    {
        await Task.Yield();
        return number * 2;
    }

    static long Cpu() => (long)Process.GetCurrentProcess().TotalProcessorTime.TotalMilliseconds;
}
