// Tasks and a sequence, to be stepped through.
module Shop

open System.Collections.Generic
open System.Runtime.CompilerServices
open System.Threading
open System.Threading.Tasks

let waiting = Queue<TaskCompletionSource>()

// It completes on a new thread, and only once every caller has begun to wait.
[<MethodImpl(MethodImplOptions.NoInlining)>]
let later () =
    let source = TaskCompletionSource()
    waiting.Enqueue source
    source.Task

let rate (amount: int) =
    task {
        do! later () // wait
        return amount / 4 // quarter
    }

type Till(fee: int) =
    member this.Total(quantity: int) =
        task {
            let price = quantity * 3 // price
            do! later () // delay
            let! tax = rate price // call rate
            System.GC.KeepAlive this // keep
            return price + tax + fee + quantity // sum
        }

let squares (count: int) =
    seq {
        for number in 1..count do
            let square = number * number // square
            yield square // give
    }

let work () =
    task {
        let till = Till 5
        let other = till.Total 100
        let! result = till.Total 4 // call total
        let! more = other // other
        System.Console.WriteLine(result + more + Seq.sum (squares 3))
    }

[<EntryPoint>]
let main args =
    if args.Length > 0 then
        System.Console.WriteLine "ready"
        System.Console.ReadLine() |> ignore

    work () |> ignore

    while waiting.Count > 0 do
        let thread = Thread(fun () -> waiting.Dequeue().SetResult())
        thread.Start()
        thread.Join()

    0
