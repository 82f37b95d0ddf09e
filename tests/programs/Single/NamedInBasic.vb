' Each kind of code that the compiler moves out of its method calls Mark, which throws and catches.
Option Infer On
Imports System
Imports System.Collections.Generic
Imports System.Runtime.CompilerServices
Imports System.Threading.Tasks

Namespace Shop
    Public Class Cart(Of T)
        Dim count As Integer = 1

        Public Async Function Awaits_Once(Of U)(extra As U) As Task
            Await Task.Yield()
            Mark()
        End Function

        Public Iterator Function Iterates() As IEnumerable(Of Integer)
            Mark()
            Yield count
        End Function

        Public ReadOnly Iterator Property All As IEnumerable(Of Integer)
            Get
                Mark()
                Yield count
            End Get
        End Property

        Public Sub CapturesNothing()
            Dim run = Sub() Mark()
            run()
        End Sub

        Public Sub CapturesMe()
            Dim run = Function() Mark() + count
            run()
        End Sub

        Public Sub Captures(Of U)(extra As Integer)
            Dim outer = Function(more As Integer) Function() Mark() + extra + more
            outer(1)()
        End Sub

        Public Async Function HasAsyncLambda(extra As Integer) As Task
            Await Task.Yield()
            Dim run = Async Function()
                          Await Task.Yield()
                          Return Mark() + extra
                      End Function
            Await run()
        End Function
    End Class

    Module App
        <MethodImpl(MethodImplOptions.NoInlining)>
        Function Mark() As Integer
            Try
                Throw New InvalidOperationException()
            Catch failure As InvalidOperationException
                Console.WriteLine(Environment.StackTrace.Split(Environment.NewLine)(2))
            End Try
            Return 1
        End Function

        Sub Main()
            Dim cart As New Cart(Of Integer)
            cart.Awaits_Once(2.5).Wait()
            cart.Iterates().GetEnumerator().MoveNext()
            cart.All.GetEnumerator().MoveNext()
            cart.CapturesNothing()
            cart.CapturesMe()
            cart.Captures(Of Long)(1)
            cart.HasAsyncLambda(1).Wait()
        End Sub
    End Module
End Namespace
