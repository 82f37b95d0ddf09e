// Tasks and a sequence, which are called once for each line of input.
module Shop

open System
open System.Threading.Tasks

let Total (quantity: int) =
    task {
        let price = quantity * 3
        do! Task.Delay 40
        if quantity = 2 then raise (ArgumentException "two") // after the await
        return price + 1
    }

let Checked (quantity: int) =
    if quantity = 1 then
        Task.FromResult 0
    else
        task {
            do! Task.Delay 40
            return quantity
        }

let Squares (count: int) =
    seq {
        for side in 1..count do
            let area = side * side
            yield side
            yield area // between the yields
    }

// These end in explicit tail calls, and the last two depend on them.
let Spell (quantity: int) = Convert.ToString(quantity, 2)

let rec IsEven (n: int) = n = 0 || IsOdd(n - 1)
and IsOdd (n: int) = n <> 0 && IsEven(n - 1)

// The compiler would otherwise put the functions' bodies into their caller.
let call (name: string) (argument: int) =
    Type.GetType("Shop").GetMethod(name).Invoke(null, [| box argument |])

[<EntryPoint>]
let main _ =
    Console.WriteLine "ready"
    while not (isNull (Console.ReadLine())) do
        for name in [ "Total"; "Checked" ] do
            for quantity in 1..3 do
                Task.WhenAny([| call name quantity :?> Task |]).Wait()
        for _ in call "Squares" 2 :?> seq<int> do
            ()
        call "Spell" 5 |> ignore
        call "IsEven" 3_000_000 |> ignore
        Console.WriteLine "done"
    0
