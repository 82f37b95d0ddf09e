// Each lambda calls Mark with the name that it should have. The Nth call of Mark throws N times.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

interface IPay { void Pay(); }

class Cart<T> : IPay
{
#if MOVED
    public int Added(int x) => App.Run(() => x) + App.Run(() => 1);
#endif
    readonly Func<int> first = () => App.Mark("Cart<int>..ctor.{lambda#1}");
    readonly Func<int> second = () => App.Mark("Cart<int>..ctor.{lambda#2}");

    public int Fields() => App.Run(first) + App.Run(second);

    public void Alone() => App.Run(() => App.Mark("Cart<int>.Alone.{lambda}"));

    // The compiler puts these into different classes, and numbers the first one last.
    public void Scopes(int extra)
    {
        for (int i = 0; i < 1; i++)
        {
            int inner = i;
            App.Run(() => App.Mark("Cart<int>.Scopes.{lambda#1}") + inner);
        }
        App.Run(() => App.Mark("Cart<int>.Scopes.{lambda#2}"));
        App.Run(() => App.Mark("Cart<int>.Scopes.{lambda#3}") + first.GetHashCode());
        App.Run(delegate { return App.Mark("Cart<int>.Scopes.{lambda#4}") + extra; });
        Local();
        void Local() => App.Run(() => App.Mark("Cart<int>.Scopes.{lambda#5}"));
    }

    public void Nests<U>() => App.Run(() =>
    {
#if MOVED
        Added(1);
#endif
        App.Run(() => App.Mark("Cart<int>.Nests<long>.{lambda#1}.{lambda#1}"));
        App.Run(() => App.Mark("Cart<int>.Nests<long>.{lambda#1}.{lambda#2}"));
        return App.Mark("Cart<int>.Nests<long>.{lambda#1}");
    });

    public async Task Awaits(int extra)
    {
        await App.Run(async () =>
        {
            await Task.Yield();
            App.Mark("Cart<int>.Awaits.{lambda#1}");
        });
        await App.Run(async () =>
        {
            await Task.Yield();
            App.Run(() => App.Mark("Cart<int>.Awaits.{lambda#2}.{lambda#1}") + extra);
            App.Mark("Cart<int>.Awaits.{lambda#2}");
        });
    }

    public IEnumerable<int> Overload()
    {
        yield return App.Run(() => App.Mark("Cart<int>.Overload.{lambda#1}"));
    }

    public void Overload(int x) => App.Run(() => App.Mark("Cart<int>.Overload.{lambda#2}") + x);

    void IPay.Pay()
    {
        App.Run(() => App.Mark("Cart<int>.IPay.Pay.{lambda#1}"));
        App.Run(async () => App.Mark("Cart<int>.IPay.Pay.{lambda#2}") + await Task.FromResult(1));
    }
}

static class App
{
    static int calls;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Mark(string name)
    {
        Console.WriteLine(name);
        calls++;
        for (int i = 0; i < calls; i++)
        {
            try { throw new InvalidOperationException(); }
            catch (InvalidOperationException) { }
        }
        return 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static R Run<R>(Func<R> lambda) => lambda();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void ReadsInput()
    {
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }

    static void Waits()
    {
        var start = new TaskCompletionSource();
        Task forever = Run(async () => await Task.Delay(-1));
        Task reading = Run(async () => await Run(async () =>
        {
            await start.Task;
            ReadsInput();
        }));
        start.SetResult();
        reading.Wait();
        GC.KeepAlive(forever);
    }

    static void Main(string[] arguments)
    {
        if (arguments is ["waits"])
        {
            Waits();
            return;
        }
        var cart = new Cart<int>();
        cart.Fields();
        cart.Alone();
        cart.Scopes(1);
        cart.Nests<long>();
        cart.Awaits(1).Wait();
        cart.Overload().GetEnumerator().MoveNext();
        cart.Overload(1);
        ((IPay)cart).Pay();
    }
}
