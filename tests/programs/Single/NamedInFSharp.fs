// Each kind of code that the compiler moves out of its function calls Mark, which throws and catches.
namespace Shop

open System
open System.Runtime.CompilerServices
open System.Threading.Tasks

module App =
    [<MethodImpl(MethodImplOptions.NoInlining)>]
    let Mark () =
        try
            raise (InvalidOperationException())
        with :? InvalidOperationException ->
            Console.WriteLine(Environment.StackTrace.Split('\n').[2])
            1

    [<MethodImpl(MethodImplOptions.NoInlining)>]
    let apply (run: int -> int) = run 1 + 1

open App

type Till(count: int) =
    member _.Awaits(extra: int) =
        task {
            do! Task.Yield()
            return Mark() + extra + count
        }

    [<MethodImpl(MethodImplOptions.NoInlining)>]
    static member Captures(extra: int) = apply (fun more -> Mark() + more + extra) + 1

module Orders =
    type Cart<'T>(item: 'T) =
        member _.Iterates() = seq { yield Mark(), item }

    [<MethodImpl(MethodImplOptions.NoInlining)>]
    let later (extra: int) =
        async {
            do! Async.Sleep 1
            return Mark() + extra
        }

    [<MethodImpl(MethodImplOptions.NoInlining)>]
    let recurses (depth: int) =
        let rec down left = if left > 0 then apply (fun _ -> down (left - 1)) else Mark() + depth
        down depth + 1

    let runAll () =
        Till(1).Awaits(1).Wait()
        Till.Captures 1 |> ignore
        Cart(2.5).Iterates() |> Seq.length |> ignore
        later 1 |> Async.RunSynchronously |> ignore
        recurses 1 |> ignore

    [<EntryPoint>]
    let main arguments =
        runAll ()
        if arguments = [| "on-cue" |] then
            Console.WriteLine "ready"
            while not (isNull (Console.ReadLine())) do
                runAll ()
                Console.WriteLine "done"
        0
