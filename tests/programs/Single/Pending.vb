' Leaves async methods pending, until its input ends.
Option Infer On
Imports System
Imports System.Collections.Generic
Imports System.Threading
Imports System.Threading.Tasks

Public Class Shop
    Shared ReadOnly gate As New SemaphoreSlim(0)

    Async Function Query() As Task(Of Integer)
        Await Task.FromResult(1)
        Await gate.WaitAsync()
        Return 1
    End Function

    Async Function Load(Of T)(Data As T) As Task(Of T)
        Await Query().ConfigureAwait(False)
        Return Data
    End Function

    Async Sub Handle()
        Await Load("order")
    End Sub

    Shared Async Function Naps() As Task
        Await Task.Delay(1000000)
    End Function

    Shared Async Function FansOut() As Task
        Await Task.WhenAll(Naps(), Naps())
    End Function

    Shared Async Function Finishes() As Task
        Await Task.Yield()
    End Function
End Class

Module Program
    ReadOnly kept As New List(Of Task)

    Sub Main()
        For i = 1 To 3
            Call New Shop().Handle()
        Next
        kept.Add(Shop.FansOut())
        kept.Add(Shop.Finishes())
        kept(1).Wait()
        Console.WriteLine("ready")
        Console.In.ReadToEnd()
    End Sub
End Module
