// Tasks that await each other, for the given number of milliseconds.
module Orders

open System.Diagnostics
open System.Runtime.CompilerServices
open System.Threading.Tasks

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Compute () =
    let mutable sum = 0L
    for i in 1 .. 300000 do
        sum <- sum + ((sum >>> 3) ^^^ int64 i)
    sum

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Inner () =
    task {
        do! Task.Delay 1
        return Compute() + 1L
    }

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Outer (milliseconds: int) =
    task {
        let clock = Stopwatch.StartNew()
        while clock.ElapsedMilliseconds < milliseconds do
            do! Task.Yield()
            let! _ = Inner() // awaits Inner
            ()
    }

[<EntryPoint>]
let main args =
    Task.WaitAll [| for _ in 1 .. 4 -> Outer(int args[0]) :> Task |]
    0
