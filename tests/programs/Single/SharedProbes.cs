// Methods that several clients probe at once. Each line of input is a command, and an empty one runs a round.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

static class Shop
{
    public static int Tax(int amount) => amount / 10;

    public static int Price(int quantity)
    {
        int amount = quantity * 30;
        if (quantity % 25 == 0) // priced
            throw new ArgumentException("sold out");
        return amount + Tax(amount);
    }

    // The JIT would turn this into a loop. The line with the probe comes after a return.
    public static int CountDown(int steps)
    {
        if (steps == 0)
            return 0;
        return CountDown(steps - 1); // counts down
    }

    public static async Task<int> Fetch(int id, Task gate)
    {
        await gate.ConfigureAwait(false);
        await Task.Yield();
        return id * 2;
    }

    public static int Block(int id, Task gate, ManualResetEventSlim entered)
    {
        entered.Set();
        gate.Wait();
        return id * 3;
    }
}

// Shows which code is running: the frame that calls Mark is the caller's if the method was inlined.
static class Code
{
    public static object Anything = new();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Mark()
    {
        var frame = new StackFrame(1);
        Console.WriteLine($"{frame.GetMethod()!.Name} {frame.GetNativeOffset()}");
        return 0;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Left() => Mark() + 1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Right() => Mark() + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int CallsLeft() => Left() + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int CallsBoth() => Left() + Right();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int CallsVirtual() => Anything.GetHashCode() + Left();
}

static class Program
{
    static TaskCompletionSource gate = new();
    static Task[] pending = [];
    static int nextId;
    static volatile bool isLoaded;
    static long rounds;

    static int Round()
    {
        int total = Shop.CountDown(9);
        for (int quantity = 1; quantity <= 50; quantity++)
        {
            try
            {
                total += Shop.Price(quantity);
            }
            catch (ArgumentException)
            {
            }
        }
        for (int id = 1; id <= 4; id++)
            total += Shop.Fetch(id, Task.CompletedTask).Result;
        return total;
    }

    static Task OnThread(Action work) => Task.Factory.StartNew(work, TaskCreationOptions.LongRunning);

    static void Begin()
    {
        int id = ++nextId;
        var entered = new ManualResetEventSlim();
        pending = [.. pending, Shop.Fetch(id, gate.Task), OnThread(() => Shop.Block(id, gate.Task, entered))];
        entered.Wait();
        GC.Collect();
    }

    static void Load()
    {
        for (; isLoaded; Interlocked.Increment(ref rounds))
        {
            if (Round() != 39620)
                Environment.Exit(1);
        }
    }

    static void Main()
    {
        Console.WriteLine("ready");
        for (string? command; (command = Console.ReadLine()) != null; Console.WriteLine("done"))
        {
            if (command == "")
            {
                Console.WriteLine(Round());
            }
            else if (command == "code")
            {
                _ = Code.CallsLeft() + Code.CallsBoth() + Code.CallsVirtual();
            }
            else if (command == "begin")
            {
                Begin();
            }
            else if (command == "load")
            {
                isLoaded = true;
                pending = Enumerable.Range(0, 2).Select(_ => OnThread(Load)).ToArray();
            }
            else if (command == "end")
            {
                isLoaded = false;
                gate.SetResult();
                Task.WaitAll(pending);
                Console.WriteLine(rounds);
                (gate, pending, rounds) = (new(), [], 0);
            }
        }
    }
}
