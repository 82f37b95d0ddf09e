/// The runtime cannot swap a running loop for optimised code if the loop is part of an argument.
module Stuck

open System.Diagnostics
open System.Runtime.CompilerServices

let inline mixFor (clock: Stopwatch) =
    let mutable sum = 0L
    let mutable i = 0L
    while (i &&& 0xfffffL) <> 0L || clock.ElapsedMilliseconds < 2000L do
        sum <- (sum * 31L + i) ^^^ (sum >>> 7)
        i <- i + 1L
    sum

[<MethodImpl(MethodImplOptions.NoInlining)>]
let checksum (clock: Stopwatch) =
    System.Console.WriteLine("{0}", box (mixFor clock))

[<MethodImpl(MethodImplOptions.NoInlining ||| MethodImplOptions.AggressiveOptimization)>]
let mended (clock: Stopwatch) = mixFor clock

[<EntryPoint>]
let main arguments =
    if arguments.Length = 0 then checksum (Stopwatch.StartNew())
    else System.Console.WriteLine(mended (Stopwatch.StartNew()))
    0
