' Async methods, an iterator and a closure, to be stepped through.
Option Infer On
Imports System
Imports System.Collections.Generic
Imports System.Threading
Imports System.Threading.Tasks

Public Class Shop
    Private ReadOnly fee As Integer = 5
    Public Shared Property Opened As Integer = 9

    Public Async Function Total(quantity As Integer) As Task(Of Integer)
        Dim price = quantity * 3 ' price
        Await Later() ' delay
        Dim tax = Await Rate(price) ' call rate
        Return price + tax + fee ' sum
    End Function ' end total

    Private Shared Async Function Rate(amount As Integer) As Task(Of Integer)
        Await Later()
        Return amount \ 4 ' quarter
    End Function ' end rate

    Public Shared Iterator Function Squares(count As Integer) As IEnumerable(Of Integer)
        For number = 1 To count ' loop
            Dim square = number * number ' square
            Yield square ' give
        Next
    End Function

    Public Shared Async Function Scaled(factor As Integer) As Task(Of Integer)
        Dim offset = factor + 1
        Dim scale = Function(x As Integer)
                        Return x * factor + offset ' scale
                    End Function
        Await Later()
        Return scale(10) ' call scale
    End Function

    Public Shared Function Plain(text As String) As Integer
        Dim size = Opened
        For Each letter In text
            size += 1 ' count
        Next
        Return size
    End Function
End Class

Module Program
    ReadOnly Waiting As New Queue(Of TaskCompletionSource)

    ' It completes on a new thread, and only once every caller has begun to wait.
    Function Later() As Task
        Dim source As New TaskCompletionSource()
        Waiting.Enqueue(source)
        Return source.Task
    End Function

    Async Function Work() As Task
        Dim shop As New Shop()
        Dim other = shop.Total(100)
        Dim result = Await shop.Total(4) ' call total
        Await other ' other
        For Each square In Shop.Squares(3)
            result += square
        Next
        Console.WriteLine(result + Await Shop.Scaled(2) + Shop.Plain("abc"))
    End Function

    Sub Main()
        GC.KeepAlive(Work())
        While Waiting.Count > 0
            Dim thread As New Thread(New ThreadStart(AddressOf Waiting.Dequeue().SetResult))
            thread.Start()
            thread.Join()
        End While
    End Sub
End Module
