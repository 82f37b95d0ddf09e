// Commands that start inside an async method and stop in its caller, as Npgsql's do.
// Prints the least and the most that each of them can have taken, in nanoseconds.
using System;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Threading.Tasks;

[EventSource(Name = "Traced-Requests")]
sealed class Requests : EventSource
{
    public static readonly Requests Log = new();

    public void RequestStart() => WriteEvent(1);

    public void RequestStop() => WriteEvent(2);
}

[EventSource(Name = "Traced-Sql")]
sealed class Sql : EventSource
{
    public static readonly Sql Log = new();

    public void CommandStart(int number) => WriteEvent(1, number);

    public void CommandStop() => WriteEvent(2);
}

static class TracedActivities
{
    static readonly long[][] bounds = new long[60][];

    static async Task<long> Send(int number, Task answer)
    {
        Sql.Log.CommandStart(number);
        long sent = Stopwatch.GetTimestamp();
        await answer;
        await Task.Delay(1 + number % 7 * 3);
        return sent;
    }

    static async Task Command(int number, Task answer)
    {
        long before = Stopwatch.GetTimestamp();
        long sent = await Send(number, answer);
        long answered = Stopwatch.GetTimestamp();
        Sql.Log.CommandStop();
        bounds[number] = [answered - sent, Stopwatch.GetTimestamp() - before];
    }

    static async Task Request(int first, bool isSideBySide)
    {
        Requests.Log.RequestStart();
        await Command(first, Task.CompletedTask);
        var answer = new TaskCompletionSource();
        Task second = Command(first + 1, isSideBySide ? answer.Task : Task.CompletedTask);
        if (!isSideBySide)
            await second;
        Task third = Command(first + 2, answer.Task);
        answer.SetResult();
        await Task.WhenAll(second, third);
        Requests.Log.RequestStop();
    }

    static async Task Main(string[] arguments)
    {
        var firsts = Enumerable.Range(0, bounds.Length / 3).Select(request => 3 * request);
        if (arguments[0] == "in-turn")
        {
            foreach (int first in firsts)
                await Request(first, isSideBySide: false);
        }
        else
        {
            await Task.WhenAll(firsts.Select(first => Request(first, arguments[0] == "side-by-side")));
        }
        Console.WriteLine($"[{string.Join(",", bounds.Select(pair => $"[{pair[0]},{pair[1]}]"))}]");
    }
}
