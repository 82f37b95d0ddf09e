' Async functions that await each other, for the given number of milliseconds.
Imports System
Imports System.Diagnostics
Imports System.Runtime.CompilerServices
Imports System.Threading.Tasks

Module Orders
    <MethodImpl(MethodImplOptions.NoInlining)>
    Function Compute() As Long
        Dim sum As Long = 0
        For i As Integer = 1 To 300000
            sum = (sum + (sum >> 3 Xor i)) And &HFFFFFF
        Next
        Return sum
    End Function

    Async Function Inner() As Task(Of Long)
        Await Task.Delay(1)
        Return Compute() + 1
    End Function

    Async Function Outer(milliseconds As Integer) As Task
        Dim clock As Stopwatch = Stopwatch.StartNew()
        While clock.ElapsedMilliseconds < milliseconds
            Await Task.Yield()
            Await Inner() ' awaits Inner
        End While
    End Function

    Sub Main(args As String())
        Dim milliseconds As Integer = Integer.Parse(args(0))
        Task.WaitAll(Outer(milliseconds), Outer(milliseconds), Outer(milliseconds), Outer(milliseconds))
    End Sub
End Module
