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
        Console.WriteLine "done"
    0
