// Each lambda calls Mark with the name that it should have. The Nth call of Mark throws N times.
module App

open System
open System.Runtime.CompilerServices
open System.Threading.Tasks

let mutable calls = 0

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Mark (name: string) =
    Console.WriteLine name
    calls <- calls + 1
    for _ in 1..calls do
        try
            raise (InvalidOperationException())
        with :? InvalidOperationException -> ()
    1

[<MethodImpl(MethodImplOptions.NoInlining)>]
let apply (run: int -> int) (x: int) = run x + 1

[<MethodImpl(MethodImplOptions.NoInlining)>]
let start (run: int -> Task<int>) = (run 1).Result

[<MethodImpl(MethodImplOptions.NoInlining)>]
let alone x = apply (fun y -> Mark "App.alone.{lambda}" + y) x

// An optimised build creates the last of these closures first.
[<MethodImpl(MethodImplOptions.NoInlining)>]
let pipes x =
    x
    |> apply (fun y -> Mark "App.pipes.{lambda#1}" + y)
    |> apply (fun y ->
        apply (fun z -> Mark "App.pipes.{lambda#2}.{lambda#1}" + z) y
        + Mark "App.pipes.{lambda#2}")
    |> apply (fun y -> Mark "App.pipes.{lambda#3}" + y + x)

[<MethodImpl(MethodImplOptions.NoInlining)>]
let tasks x =
    start (fun y -> task {
        do! Task.Yield()
        return Mark "App.tasks.{lambda#1}" + y })
    + start (fun y -> task {
        do! Task.Yield()
        return Mark "App.tasks.{lambda#2}" + y + x })

[<MethodImpl(MethodImplOptions.NoInlining)>]
let later x =
    async {
        do! Async.Sleep 1
        apply (fun y -> Mark "App.later.{lambda#1}" + y) x |> ignore
        do! Async.Sleep 1
        return apply (fun y -> Mark "App.later.{lambda#2}" + y) (Mark "App.later")
    }

[<EntryPoint>]
let main _ =
    alone 1 + pipes 1 + tasks 1 + Async.RunSynchronously(later 1) |> ignore
    0
