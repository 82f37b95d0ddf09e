' Variables that the compiler moves into state machines and closures.
Option Infer On
Imports System
Imports System.Collections.Generic
Imports System.Threading.Tasks

Public Class Till
    Public Property Owner As String = "Ann"
    Private _calls As Integer = 1

    Public Async Function Total(quantity As Integer) As Task(Of Integer)
        Dim price = quantity * 3
        Dim tag = New With {.City = "Lyon"}
        Await Task.Yield()
        Return price + _calls + tag.City.Length ' resumes
    End Function

    Public Async Function Scale(factor As Integer) As Task(Of Integer)
        Dim offset = 5
        Dim apply = Async Function(x As Integer)
                        Await Task.Yield()
                        Return x * factor + offset + _calls ' captures
                    End Function
        Return Await apply(7)
    End Function

    Public Function Raise(amount As Integer) As Integer
        Dim current = Function() amount
        If _calls > 0 Then amount += 10
        Return current() ' changes
    End Function

    Public Iterator Function Twice(start As Integer) As IEnumerable(Of Integer)
        Dim later = start + 1
        Yield start
        Yield later ' yields
    End Function
End Class

Module Program
    Sub Main()
        Dim till As New Till()
        Console.WriteLine(till.Total(4).Result + till.Scale(2).Result + till.Raise(1))
        Console.WriteLine(String.Join(",", till.Twice(8)))
    End Sub
End Module
