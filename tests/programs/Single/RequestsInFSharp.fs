// A web service whose one route awaits for 100 ms. It prints its address, and ends with its input.
module Shop

open System
open System.Threading.Tasks
open Microsoft.AspNetCore.Builder
open Microsoft.AspNetCore.Http
open Microsoft.Extensions.Hosting
open Microsoft.Extensions.Logging

let Price (id: int) =
    task {
        do! Task.Delay 100 // delay
        return id * 3
    }

let Quote (context: HttpContext) : Task =
    task {
        let! price = Price 2
        do! context.Response.WriteAsync(string price)
    }

[<EntryPoint>]
let main _ =
    let builder = WebApplication.CreateBuilder()
    builder.Logging.SetMinimumLevel LogLevel.Critical |> ignore
    let app = builder.Build()
    app.Urls.Add "http://127.0.0.1:0"
    app.MapGet("/quote", RequestDelegate Quote) |> ignore
    app.Start()
    Console.WriteLine $"ready\n{Seq.head app.Urls}"
    Console.In.ReadToEnd() |> ignore
    0
