namespace Shop;

static class Awaiting
{
    static async Task<int> Fetch(int id, Task gate)
    { // fetch
        int doubled = id * 2; // before
        await gate; // await gate
        doubled += id; // between
        await Task.Delay(20); // await delay
        await Task.CompletedTask; // await nothing
        return doubled; // after
    } // fetch ends

    static async Task<int> Request(int id, Task gate)
    {
        int result = await Fetch(id, gate); // call fetch
        return result + id; // fetched
    }

    /// <summary>Every call waits at the same place, and the others resume both before and after the third.</summary>
    public static async Task Run()
    {
        var gates = Enumerable.Range(0, 5).Select(_ => new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously)).ToList();
        var requests = gates.Select((gate, id) => Request(id, gate.Task)).ToList();
        foreach (var gate in gates)
        {
            gate.SetResult();
            await Task.Delay(5);
            GC.Collect();
        }
        Console.WriteLine((await Task.WhenAll(requests)).Sum());
    }
}

static class Crowd
{
    static void Work(int index, Barrier barrier)
    {
        barrier.SignalAndWait(); // meet
        int square = index * index; // square
        barrier.SignalAndWait(); // meet again
        GC.KeepAlive(square);
    }

    static void RunAll(Action<int> work)
    {
        var threads = Enumerable.Range(0, 3).Select(index => new Thread(() => work(index)) { Name = $"worker number {index} of three" }).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    public static void Run()
    {
        var barrier = new Barrier(3);
        RunAll(index => Work(index, barrier));
    }

    /// <summary>Reaches its marked line while all three workers wait in Work.</summary>
    public static void Park()
    {
        var barrier = new Barrier(4);
        new Thread(() =>
        {
            barrier.SignalAndWait();
            while (barrier.ParticipantsRemaining > 1) Thread.Sleep(1);
            barrier.SignalAndWait(); // all parked
        }) { Name = "gatekeeper" }.Start();
        RunAll(index => Work(index, barrier));
    }

    static long Tick(long count) => count + 1; // tick

    /// <summary>Calls one method from every thread until the task is done.</summary>
    public static void Storm(Task end)
    {
        RunAll(_ =>
        {
            for (long count = 0; !end.IsCompleted; count = Tick(count)) Thread.Yield(); // spin
        });
    }
}
