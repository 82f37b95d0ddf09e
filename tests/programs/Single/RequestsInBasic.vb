' A web service whose one route awaits for 100 ms. It prints its address, and ends with its input.
Option Infer On
Imports System
Imports System.Linq
Imports System.Threading.Tasks
Imports Microsoft.AspNetCore.Builder
Imports Microsoft.AspNetCore.Http
Imports Microsoft.Extensions.Hosting
Imports Microsoft.Extensions.Logging

Module Shop
    Async Function Price(id As Integer) As Task(Of Integer)
        Await Task.Delay(100) ' delay
        Return id * 3
    End Function

    Async Function Quote(context As HttpContext) As Task
        Await context.Response.WriteAsync((Await Price(2)).ToString())
    End Function

    Sub Main()
        Dim builder = WebApplication.CreateBuilder()
        builder.Logging.SetMinimumLevel(LogLevel.Critical)
        Dim app = builder.Build()
        app.Urls.Add("http://127.0.0.1:0")
        app.MapGet("/quote", New RequestDelegate(AddressOf Quote))
        app.Start()
        Console.WriteLine("ready")
        Console.WriteLine(app.Urls.First())
        Console.In.ReadToEnd()
    End Sub
End Module
