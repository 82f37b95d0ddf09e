// Ordinary problems of console programs, each beside its remedy. `Problems NAME` has the problem
// between rounds of other work, and `Problems NAME fixed` has the remedy there.
using System;
using System.Buffers;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

public record Order(int Id, [property: Description("Due on")] DayOfWeek Day, Order? Previous);

static class Problems
{
    static bool isFixed;
    static object? result;
    static readonly string[] Codes = [.. Enumerable.Range(0, 2000).Select(i => $"c{i * 7919 % 10007}")];

    static void Deduplicate()
    {
        ICollection<string> seen = isFixed ? new HashSet<string>() : new List<string>();
        foreach (string code in Codes)
        {
            if (!seen.Contains(code)) seen.Add(code);
        }
        result = seen;
    }

    static void Concatenate()
    {
        if (isFixed)
        {
            result = string.Join(",", Codes);
            return;
        }
        string text = "";
        foreach (string code in Codes) text += code + ",";
        result = text;
    }

    static void Rank()
    {
        var ranking = new List<int>();
        for (int i = 0; i < 1500; i++)
        {
            ranking.Add(i * 7919 % 10007);
            if (!isFixed) ranking.Sort();
        }
        ranking.Sort();
        result = ranking;
    }

    static Regex? pattern;

    static void Validate()
    {
        if (!isFixed || pattern == null) pattern = new Regex(@"^[a-z]+\d{2,5}(-\w+|\.\d+)*$", RegexOptions.Compiled);
        result = pattern.IsMatch(Codes[7]);
    }

    static Func<Order, bool>? filter;

    static void Filter()
    {
        Expression<Func<Order, bool>> rule = order => order.Id > 3 && order.Day != DayOfWeek.Sunday;
        for (int i = 0; i < 20; i++)
        {
            if (!isFixed || filter == null) filter = rule.Compile();
            result = filter(new Order(i, DayOfWeek.Monday, null));
        }
    }

    static JsonSerializerOptions? options;

    static void Serialize()
    {
        for (int i = 0; i < 100; i++)
        {
            if (!isFixed || options == null) options = new JsonSerializerOptions { Converters = { new JsonStringEnumConverter() } };
            result = JsonSerializer.Serialize(new Order(i, DayOfWeek.Monday, null), options);
        }
    }

    static void ParseNumbers()
    {
        foreach (string code in Codes.AsSpan(0, 1000))
        {
            try { result = isFixed ? int.TryParse(code, out _) : int.Parse(code); }
            catch (FormatException) { result = null; }
        }
    }

    static string? label;

    static void Describe()
    {
        for (int i = 0; i < 3000; i++)
        {
            if (!isFixed || label == null) label = typeof(Order).GetProperty("Day")!.GetCustomAttribute<DescriptionAttribute>()!.Description;
            result = label;
        }
    }

    static void Poll()
    {
        Task done = Task.Delay(5);
        if (isFixed) done.Wait();
        while (!done.IsCompleted) Thread.SpinWait(1000);
    }

    static Order? history;

    static Order? History(int length)
    {
        Order? last = null;
        for (int i = 0; i < length; i++) last = new Order(i, DayOfWeek.Monday, last);
        return last;
    }

    static void Tidy()
    {
        history ??= History(200_000);
        if (!isFixed) GC.Collect();
        result = null;
    }

    static void Export()
    {
        using var file = new FileStream("/dev/null", FileMode.Open, FileAccess.Write, FileShare.ReadWrite, isFixed ? 4096 : 0);
        for (int i = 0; i < 15_000; i++) file.WriteByte((byte)i);
    }

    static void Download()
    {
        byte[] buffer = isFixed ? ArrayPool<byte>.Shared.Rent(1 << 20) : new byte[1 << 20];
        result = buffer;
        if (isFixed) ArrayPool<byte>.Shared.Return(buffer);
    }

    static void Reload()
    {
        if (isFixed && history != null) return;
        Order? last = null;
        for (int i = 0; i < 300_000; i++) last = new Order(i, DayOfWeek.Monday, last);
        history = last;
    }

    static readonly Dictionary<int, byte[]> Cache = [];
    static int visits;

    static void Remember()
    {
        for (int i = 0; i < 40; i++) Cache[isFixed ? visits++ % 500 : visits++] = new byte[1000];
    }

    static unsafe void Decode()
    {
        IntPtr pixels = Marshal.AllocHGlobal(100_000);
        new Span<byte>((void*)pixels, 100_000).Fill(1);
        if (isFixed) Marshal.FreeHGlobal(pixels);
    }

    static void LookUp()
    {
        for (int id = 0; id < 10; id++)
        {
            try { result = isFixed ? Cache.GetValueOrDefault(id) : Cache[id]; }
            catch (KeyNotFoundException) { result = null; }
        }
    }

    static readonly object Gate = new();

    static void Save()
    {
        if (isFixed) Thread.Sleep(2);
        else lock (Gate) Thread.Sleep(2);
    }

    static async Task Fetch()
    {
        if (isFixed) await Task.Delay(5);
        else Task.Delay(5).Wait();
        result = null;
    }

    static void OnThreeThreads(ThreadStart work)
    {
        Thread[] threads = [new(work), new(work), new(work)];
        foreach (var thread in threads) thread.Start();
        foreach (var thread in threads) thread.Join();
    }

    static void Main(string[] arguments)
    {
        Action[] all = [Deduplicate, Concatenate, Rank, Validate, Filter, Serialize, ParseNumbers, Describe, Poll, Tidy, Export, Download, Reload, Remember, Decode, LookUp];
        Action step = arguments[0] switch
        {
            "Save" => () => OnThreeThreads(Save),
            "Fetch" => () => Task.Run(Fetch).Wait(),
            string name => all.Single(each => each.Method.Name == name),
        };
        isFixed = arguments is [_, "fixed"];
        using var process = Process.GetCurrentProcess();
        for (int round = 1; round % 8 > 0 || process.TotalProcessorTime.TotalSeconds < (isFixed ? 2.2 : 1.6); round++)
        {
            step();
            OtherWork.Do();
            process.Refresh();
        }
    }
}

/// <summary>About a millisecond, in four equal parts.</summary>
static class OtherWork
{
    const MethodImplOptions Optimised = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    const int Steps = 200_000;
    static long sum;

    [MethodImpl(Optimised)] static long Read(long x) { for (int i = 0; i < Steps; i++) x = (x * 31 + i) ^ (x >> 7); return x; }
    [MethodImpl(Optimised)] static long Check(long x) { for (int i = 0; i < Steps; i++) x = (x * 31 + i) ^ (x >> 7); return x; }
    [MethodImpl(Optimised)] static long Price(long x) { for (int i = 0; i < Steps; i++) x = (x * 31 + i) ^ (x >> 7); return x; }
    [MethodImpl(Optimised)] static long Write(long x) { for (int i = 0; i < Steps; i++) x = (x * 31 + i) ^ (x >> 7); return x; }

    public static void Do() => sum = Write(Price(Check(Read(sum))));
}
