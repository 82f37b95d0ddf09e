// Variables that the compiler moves into state machines and closures, and F#'s own types.
module Hoisted

open System.Runtime.CompilerServices
open System.Threading.Tasks

type Customer = { Name: string; mutable Age: int }

type Payment =
    | Cash
    | Voucher
    | Credit
    | Card of number: string

type Till() =
    member val Owner = "Ann" with get, set

    member this.Total(quantity: int) =
        task {
            let price = quantity * 3
            let mutable rounds = 1
            do! Task.Delay 1
            rounds <- rounds + 1
            return price + rounds + quantity + this.Owner.Length // resumes
        }

let later (quantity: int) =
    async {
        let price = quantity * 3
        do! Async.Sleep 1
        return price + quantity // continues
    }

let twice (start: int) =
    seq {
        let next = start + 1
        yield start
        yield next + start // yields
    }

[<MethodImpl(MethodImplOptions.NoInlining)>]
let take (name: string) (value: obj) = name.Length + (if isNull value then 0 else 1)

[<EntryPoint>]
let main _ =
    let squares = [ for i in 1..20 -> i, i * i ]
    let shown =
        [ take "record" { Name = "Bo"; Age = 7 }
          take "anonymous" {| City = "Lyon" |}
          take "voucher" Voucher
          take "card" (Card "42")
          take "list" [ 1; 2; 3 ]
          take "empty" List.empty<int>
          take "long" [ 1..50000 ]
          take "map" (Map.ofList (List.rev squares))
          take "set" (Set.ofList [ for i in 1..20 -> i * 7 % 23 ])
          take "options" [ Some "a"; None ]
          take "value options" [ ValueSome "a"; ValueNone ] ]
    let total = Till().Total(4).Result + Async.RunSynchronously(later 4) + Seq.sum (twice 8)
    System.Console.WriteLine(total + List.sum shown)
    0
