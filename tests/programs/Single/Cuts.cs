// Collections that are too large to show whole, have more than entries, or change while they are read.
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Text;
using System.Threading;

[InlineArray(5)] struct Five { int first; }
unsafe struct Header { public byte Kind; public fixed byte Magic[3]; public Five Parts; }
record Key(int Number);
class Batch : List<int> { public string Name { get; init; } = "late"; public int _size = -1; }
class Own : IList<int>
{
    public int Secret = 7;
    public int this[int index] { get => Secret; set { } }
    public int Count => 1;
    public bool IsReadOnly => true;
    public void Add(int item) { }
    public void Clear() { }
    public bool Contains(int item) => false;
    public void CopyTo(int[] array, int index) { }
    public int IndexOf(int item) => -1;
    public void Insert(int index, int item) { }
    public bool Remove(int item) => false;
    public void RemoveAt(int index) { }
    public IEnumerator<int> GetEnumerator() { yield return Secret; }
    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}

class Unloadable
{
    public int? Maybe = 5;
    public ImmutableArray<Key> Keys = [new(1)];
}

static unsafe class Cuts
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Large(Five five, Header header, LinkedList<int> linked, ImmutableStack<int> uncounted, SortedDictionary<string, int> sorted, ConcurrentQueue<int> queue, StringBuilder text, Span<(int, string)> pairs) { }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Unusual(Batch batch, IGrouping<string, int> group, Dictionary<Key, int> alike, ReadOnlyCollection<int> wrapper, ImmutableArray<int> unset, SortedSet<int> view, Dictionary<long, string> byId, object plugIn) { }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Changing(object[] all) { }

    static void Change()
    {
        LinkedList<string> linked = [];
        SortedDictionary<int, string> sorted = [];
        ConcurrentQueue<string> queue = [];
        ConcurrentBag<string> bag = [];
        Hashtable table = [];
        Queue<string> ring = [];
        StringBuilder text = new();
        bool isOver = false;
        Thread writer = new(() =>
        {
            for (int n = 0; !Volatile.Read(ref isOver); n++)
            {
                string word = $"w{n}";
                linked.AddFirst(word);
                table[n * 7 % 101] = sorted[n * 7 % 101] = word;
                queue.Enqueue(word);
                bag.Add(word);
                ring.Enqueue(word);
                text.Insert(0, word);
                if (n % 100 != 0)
                    continue;
                foreach (Action clear in new Action[] { linked.Clear, sorted.Clear, queue.Clear, bag.Clear, table.Clear, ring.Clear, ring.TrimExcess })
                    clear();
                text.Clear();
            }
        });
        writer.Start();
        for (int i = 0; i < 2000; i++)
            Changing([linked, sorted, queue, bag, table, ring, text]);
        Volatile.Write(ref isOver, true);
        writer.Join();
    }

    static void Main(string[] arguments)
    {
        if (arguments.Length > 0)
        {
            Change();
            return;
        }
        Header header = new() { Kind = 9 };
        for (int i = 0; i < 5; i++)
            header.Parts[i] = 10 + i;
        for (int i = 0; i < 3; i++)
            header.Magic[i] = (byte)(20 + i);
        var many = Enumerable.Range(0, 200_000);
        var text = many.Aggregate(new StringBuilder(), (all, n) => all.Append(n % 10));
        Large(header.Parts, header, new(many), ImmutableStack.CreateRange(many), new(many.Take(1000).ToDictionary(n => $"k{n:D3}")), many.Aggregate(new ConcurrentQueue<int>(), (all, n) => { all.Enqueue(n); return all; }), text, [(1, "a")]);

        var plugIn = new AssemblyLoadContext("plug-in", isCollectible: true).LoadFromAssemblyPath(typeof(Cuts).Assembly.Location);
        Unusual([1, 2], many.Take(3).GroupBy(_ => "all").First(), new() { [new(1)] = 1, [new(2)] = 2 }, new(new Own()), default, new SortedSet<int>([1, 2, 3]).GetViewBetween(2, 3), new() { [-5] = "less", [1L << 40] = "more" }, plugIn.CreateInstance("Unloadable")!);
    }
}
