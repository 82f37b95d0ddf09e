' Each lambda calls Mark with the name that it should have. The Nth call of Mark throws N times.
Option Infer On
Imports System
Imports System.Runtime.CompilerServices
Imports System.Threading.Tasks

Public Class Cart(Of T)
    Dim count As Integer = 1

    Public Sub Alone()
        Run(Function() Mark("Cart<int>.Alone.{lambda}"))
    End Sub

    Public Sub Scopes(extra As Integer)
        Run(Function() Mark("Cart<int>.Scopes.{lambda#1}") + extra)
        Dim adapted As Action(Of Integer) = AddressOf Alone
        adapted(1)
        Run(Function()
                Run(Function() Mark("Cart<int>.Scopes.{lambda#2}.{lambda#1}"))
                Return Mark("Cart<int>.Scopes.{lambda#2}")
            End Function)
        Run(Function() Mark("Cart<int>.Scopes.{lambda#3}") + count)
    End Sub

    Public Async Function Awaits(extra As Integer) As Task
        Await Run(Async Function()
                      Await Task.Yield()
                      Return Mark("Cart<int>.Awaits.{lambda#1}")
                  End Function)
        Await Run(Async Function()
                      Await Task.Yield()
                      Run(Function() Mark("Cart<int>.Awaits.{lambda#2}.{lambda#1}") + extra)
                      Return Mark("Cart<int>.Awaits.{lambda#2}")
                  End Function)
    End Function
End Class

Module App
    Dim calls As Integer

    <MethodImpl(MethodImplOptions.NoInlining)>
    Function Mark(name As String) As Integer
        Console.WriteLine(name)
        calls += 1
        For i = 1 To calls
            Try
                Throw New InvalidOperationException()
            Catch failure As InvalidOperationException
            End Try
        Next
        Return 1
    End Function

    <MethodImpl(MethodImplOptions.NoInlining)>
    Function Run(Of R)(lambda As Func(Of R)) As R
        Return lambda()
    End Function

    Sub Main()
        Dim cart As New Cart(Of Integer)
        cart.Scopes(1)
        cart.Awaits(1).Wait()
    End Sub
End Module
