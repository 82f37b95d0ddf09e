// Makes known faults in the heap when told to, and the healthy things that look most like them.
// Each line of input is a command and a number, and gets one line in reply.
#nullable disable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;

namespace Faults;

class Payload
{
    public byte[] Bytes = new byte[1000];
}

class Screen : Payload
{
    public void Refresh() { }
}

class Poller : Payload
{
    public Timer Timer;
    public Poller() => Timer = new Timer(_ => Bytes[0]++, null, 3_600_000, 3_600_000);
}

class Job : Payload
{
    public void Cancel() { }
}

class Undisposed : Payload
{
    ~Undisposed() => Program.Finalizers.Wait();
}

class Bus
{
    public event Action Changed;
    public event Action Closed;
    public void Raise() => (Changed + Closed)?.Invoke();
}

class Customer(int number)
{
    public string Country = new('x', 100 + number % 3);
    public string Name = $"customer {number}";
}

class Basket
{
    public List<long> Prices = new(1000) { 1 };
}

class Order : Payload
{
    public List<int> Lines = [1, 2, 3];
}

class OrderCache
{
    public readonly ConcurrentDictionary<int, Order> Orders = new();
}

class Shop
{
    public readonly Bus Bus = new();
    public readonly OrderCache Cache = new();
    public readonly CancellationTokenSource Stopping = new();
    public readonly List<object> InUse = [];
    public readonly List<Customer> Customers = [];
    public readonly List<Basket> Baskets = [];
    public readonly List<byte[]> Buffers = [];
}

class Image(int size)
{
    public byte[] Pixels = new byte[size];
}

static class Pool<T>
{
    public static readonly List<T> Free = [];
    [ThreadStatic] public static List<T> OfThread;
}

class InPool : Payload;
class InPoolOfThread : Payload;
class InThread : Payload;

public class Plugin
{
    public static readonly byte[] Table = new byte[1 << 20];
    public int Size = Table.Length;
}

static class Program
{
    public static readonly ManualResetEventSlim Finalizers = new();
    static readonly Shop shop = new();
    static readonly List<Image> thumbnails = [];
    static readonly SortedDictionary<int, Image> originals = [];
    static readonly List<object> plugins = [];
    static OrderCache shortcut;
    [ThreadStatic] static InThread ofThread;
    [ThreadStatic] static OrderCache inUse;

    static void Times(int count, Action<int> action)
    {
        for (int i = 0; i < count; i++)
            action(i);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LoadPlugin(bool unload, bool keep)
    {
        var context = new AssemblyLoadContext("plug-in", isCollectible: true);
        var assembly = context.LoadFromStream(File.OpenRead(typeof(Plugin).Assembly.Location));
        object plugin = Activator.CreateInstance(assembly.GetType(typeof(Plugin).FullName));
        if (keep)
            plugins.Add(plugin);
        if (unload)
            context.Unload();
        else
            shop.InUse.Add(context);
    }

    // The garbage between the buffers must outlive them for a while, or they would lie side by side.
    static void Pin(int count)
    {
        var between = new List<byte[]>();
        Times(count, _ =>
        {
            between.Add(new byte[60_000]);
            shop.Buffers.Add(new byte[100]);
            GCHandle.Alloc(shop.Buffers[^1], GCHandleType.Pinned);
        });
        between.Clear();
    }

    static async Task Sleep() => await Task.Delay(3_600_000, shop.Stopping.Token);

    static void BeHealthy(int count)
    {
        Times(count, i =>
        {
            var screen = new Screen();
            var job = new Job();
            shop.Bus.Changed += screen.Refresh;
            shop.InUse.AddRange([screen, job, new Poller(), shop.Stopping.Token.Register(job.Cancel)]);
            shop.InUse.AddRange([$"unique {i}".PadRight(1000), Enumerable.Range(0, 1025).Select(n => n).ToList()]);
            _ = Sleep();
        });
        LoadPlugin(unload: false, keep: true);
        LoadPlugin(unload: true, keep: false);
    }

    static void Subscribe()
    {
        var screen = new Screen();
        shop.Bus.Changed += screen.Refresh;
        shop.Bus.Closed += screen.Refresh;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void FillThreadStatics()
    {
        Pool<InPoolOfThread>.OfThread = [new InPoolOfThread()];
        ofThread = new InThread();
    }

    static void FillStatics()
    {
        Pool<InPool>.Free.Add(new InPool());
        Pool<long>.Free.Capacity = 1000;
        new Thread(() =>
        {
            FillThreadStatics();
            Console.WriteLine(0);
            Thread.Sleep(Timeout.Infinite);
        }) { IsBackground = true }.Start();
    }

    static void Main()
    {
        Console.WriteLine("ready");
        while (Console.ReadLine()?.Split(' ') is [var command, var number])
        {
            int count = int.Parse(number);
            switch (command)
            {
                case "healthy": BeHealthy(count); break;
                case "subscribe": Times(count, _ => Subscribe()); break;
                case "poll": Times(count, _ => new Poller()); break;
                case "register": Times(count, _ => shop.Stopping.Token.Register(new Job().Cancel)); break;
                case "link": Times(count, _ => CancellationTokenSource.CreateLinkedTokenSource(shop.Stopping.Token)); break;
                case "drop": Times(count, _ => new Undisposed()); break;
                case "customers": Times(count, i => shop.Customers.Add(new Customer(i))); break;
                case "baskets": Times(count, _ => shop.Baskets.Add(new Basket())); break;
                case "pin": Pin(count); break;
                case "plugins": Times(count, _ => LoadPlugin(unload: true, keep: true)); break;
                case "orders": Times(count, _ => shop.Cache.Orders[shop.Cache.Orders.Count] = new Order()); break;
                case "thumbnails": Times(count, _ => thumbnails.Add(new Image(100))); break;
                case "originals": Times(count, i => originals[i] = new Image(100_000)); break;
                case "shortcut": shortcut = shop.Cache; break;
                case "use": inUse = shop.Cache; break;
                case "statics": FillStatics(); continue;
            }
            Console.WriteLine(0);
        }
        Finalizers.Set();
    }
}
