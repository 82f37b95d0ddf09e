/// The JIT gives this loop no point at which the runtime could swap it for optimised code.
module Stuck

open System.Diagnostics
open System.Runtime.CompilerServices

[<MethodImpl(MethodImplOptions.NoInlining)>]
let checksum (clock: Stopwatch) =
    let mutable sum = 0L
    let mutable i = 0L
    while (i &&& 0xfffffL) <> 0L || clock.ElapsedMilliseconds < 2000L do
        sum <- (sum * 31L + i) ^^^ (sum >>> 7)
        i <- i + 1L
    sum

[<EntryPoint>]
let main _ =
    System.Console.WriteLine(checksum (Stopwatch.StartNew()))
    0
