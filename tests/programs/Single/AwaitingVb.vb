' Async methods and an iterator, which are called once for each line of input.
Option Infer On
Imports System
Imports System.Collections.Generic
Imports System.Threading.Tasks

Public Class Shop
    Public Shared Async Function Total(quantity As Integer) As Task(Of Integer)
        Dim price = quantity * 3
        Await Task.Delay(40)
        If quantity = 2 Then Throw New ArgumentException("two") ' after the await
        Return price + 1
    End Function

    Public Shared Iterator Function Squares(count As Integer) As IEnumerable(Of Integer)
        For side = 1 To count
            Dim area = side * side
            Yield side
            Yield area ' between the yields
        Next
    End Function
End Class

Module Program
    Sub Main()
        Console.WriteLine("ready")
        While Console.ReadLine() IsNot Nothing
            For quantity = 1 To 3
                Task.WhenAny(Shop.Total(quantity)).Wait()
            Next
            For Each number In Shop.Squares(2)
            Next
            Console.WriteLine("done")
        End While
    End Sub
End Module
