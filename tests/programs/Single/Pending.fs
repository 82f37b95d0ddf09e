// Leaves tasks and async computations pending, until its input ends.
module Shop

open System
open System.Threading
open System.Threading.Tasks

let gate = new SemaphoreSlim(0)
let never = TaskCompletionSource<int>()
let kept = ResizeArray<obj>()

// The first await's task has completed, and is still held.
let query (first: Task<int>) =
    task {
        let! count = first
        let! _ = gate.WaitAsync(-1)
        return count
    }

let load (first: Task<int>) =
    task {
        try
            let! count = query first
            return count + 1
        finally
            kept.Add gate
    }

type Cart(first: Task<int>) =
    member _.Handle() =
        backgroundTask {
            let! count = load first
            return string count
        }

let finishes () = task { do! Task.Yield() }

let fetch (offset: int) =
    async {
        let! count = Async.AwaitTask never.Task
        return count + offset
    }

let total (offset: int) =
    async {
        for i in 1..2 do
            let! count = fetch (offset + i)
            kept.Add count
        return offset
    }

let serve (offset: int) =
    task {
        let! count = Async.StartImmediateAsTask(total offset)
        return count + 1
    }

let pause (time: int) = task { do! Task.Delay time }

let poll (time: int) =
    async {
        do! Async.AwaitTask(pause time)
        kept.Add time
    }

[<EntryPoint>]
let main _ =
    for _ in 1..3 do
        let first = TaskCompletionSource<int>()
        kept.Add(Cart(first.Task).Handle())
        first.SetResult 1
    kept.Add(serve 1)
    kept.Add(serve 2)
    Async.StartImmediate(poll 1000000)
    // One that was never started is not pending.
    kept.Add(total 3)
    let finished = finishes ()
    finished.Wait()
    kept.Add finished
    Console.WriteLine "ready"
    Console.In.ReadToEnd() |> ignore
    0
