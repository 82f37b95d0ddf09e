// Passes each of the framework's collections to Take, and writes what its own enumeration gives
// to a file.
using System;
using System.Buffers;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Collections.Specialized;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text;
using System.Threading;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using Microsoft.Extensions.Primitives;

[InlineArray(20)] struct Twenty<T> { T first; }
unsafe struct Header { public fixed short Words[21]; }
record struct Odd(byte A, byte B, byte C);
[StructLayout(LayoutKind.Sequential, Pack = 1)] record struct Packed(int A, byte B);
[StructLayout(LayoutKind.Sequential, Size = 11)] record struct Padded(short A);
class Numbers : List<int>;
class Rows : CollectionBase { public Rows(int[] all) => InnerList.AddRange(all); }
class FixedRows : ReadOnlyCollectionBase { public FixedRows(int[] all) => InnerList.AddRange(all); }
class Index : DictionaryBase;
class ByNumber : KeyedCollection<int, string> { protected override int GetKeyForItem(string item) => int.Parse(item[1..]); }
record struct Clash(int Number) { public override int GetHashCode() => Number % 5; }

class Segment<T> : ReadOnlySequenceSegment<T>
{
    public static ReadOnlySequence<T> Of(T[] all)
    {
        Segment<T> first = new() { Memory = all.AsMemory(0, 5) }, last = first;
        for (int at = 5; at < all.Length; at += 5)
            last = (Segment<T>)(last.Next = new Segment<T> { Memory = all.AsMemory(at, 5), RunningIndex = at });
        return new ReadOnlySequence<T>(first, 0, last, 5).Slice(7, all.Length - 14);
    }
}

static unsafe class Entries
{
    const int Place = 17;
    static readonly int[] Some = [.. Enumerable.Range(0, 40).Select(n => n * 17 % 40)];
    static readonly string[] Words = [.. Some.Select(n => $"w{n}")];
    static readonly HashSet<Type> Seen = [];
    static readonly List<string> Expected = [];

    // `element` is what `value[17]` should be, where that is a number, a text or nothing.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Take(string name, object value, int count, object? element, bool isPlain) { }

    static object? Property(object owner, string name) => owner.GetType().GetProperty(name)!.GetValue(owner);

    static (object? Key, object? Value) Split(object entry) => entry switch
    {
        IGrouping<int, int> group => (group.Key, group.ToArray()),
        _ => (Property(entry, "Key"), Property(entry, "Value")),
    };

    static string Keyword(Type type) => type == typeof(int) ? "int" : type == typeof(short) ? "short" : type.Name.ToLowerInvariant();

    static string Fields(string type, IEnumerable<(string Name, object? Value)> all) =>
        $"{type} {{{string.Join(", ", all.Select(x => $"{x.Name} = {Spell(x.Value)}"))}}}";

    static string Spell(object? value) => value switch
    {
        null => "null",
        string text => $"\"{text}\"",
        bool truth => truth ? "true" : "false",
        Odd or Clash or Packed or Padded => Fields(value.GetType().Name, value.GetType().GetProperties().Select(x => (x.Name, x.GetValue(value)))),
        ITuple tuple => Fields($"ValueTuple<{string.Join(", ", value.GetType().GenericTypeArguments.Select(Keyword))}>", Enumerable.Range(0, tuple.Length).Select(i => ($"Item{i + 1}", tuple[i]))),
        IEnumerable all => $"[{string.Join(", ", all.Cast<object>().Select(Spell))}]",
        _ => $"{value}",
    };

    static void Show(object value, string text, int count, object? element, string source)
    {
        for (var type = value.GetType(); type != null; type = type.BaseType)
            Seen.Add(type.IsGenericType ? type.GetGenericTypeDefinition() : type);
        string name = $"{value.GetType().Name} from {source}";
        Expected.Add($"{name}\t{text}");
        Take(name, value, count, element, element is null or string or int or short or bool or char);
    }

    static void List(object value, IEnumerable? items = null, [CallerLineNumber] int line = 0)
    {
        object[] all = [.. (items ?? (IEnumerable)value).Cast<object>()];
        Show(value, Spell(all), all.Length, all.ElementAtOrDefault(Place), $"line {line}");
    }

    static void Text(object value, [CallerLineNumber] int line = 0)
    {
        string text = value.ToString()!;
        Show(value, Spell(text), text.Length, text.Length > Place ? text[Place] : null, $"line {line}");
    }

    static void Map(object value, IEnumerable? entries = null, [CallerLineNumber] int line = 0)
    {
        var all = (entries ?? (IEnumerable)value).Cast<object>().Select(Split).ToArray();
        var found = all.Any(x => x.Key is int) ? all.FirstOrDefault(x => x.Key is Place) : all.ElementAtOrDefault(Place);
        string text = string.Join(", ", all.Select(x => $"{Spell(x.Key)}: {Spell(x.Value)}"));
        Show(value, $"{{{text}}}", all.Length, found.Value, $"line {line}");
    }

    static void MapAndSides(object value, [CallerLineNumber] int line = 0)
    {
        Map(value, line: line);
        List(Property(value, "Keys")!, line: line);
        List(Property(value, "Values")!, line: line);
    }

    static T Filled<T>(T map) where T : IDictionary
    {
        foreach (int n in Some)
            map.Add(n, $"v{n}");
        foreach (int n in Some[3..9])
            map.Remove(n);
        map.Add(100, null);
        return map;
    }

    static T After<T>(T value, Action<T> change)
    {
        change(value);
        return value;
    }

    static T Each<T>(T value, Action<T, int> add) => After(value, _ => Array.ForEach(Some, n => add(value, n)));

    // The types that came after .NET 8.
    static object? Later(string name, Type[] types, params object[] arguments) =>
        typeof(Stack<>).Assembly.GetType(name) is { } type ? Activator.CreateInstance(type.MakeGenericType(types), arguments) : null;

    static void OldCollections()
    {
        var list = new ArrayList(Some);
        foreach (var each in new[] { list, ArrayList.ReadOnly(list), ArrayList.FixedSize(list), ArrayList.Synchronized(list), ArrayList.Adapter(Words), list.GetRange(3, 30).GetRange(2, 20), ArrayList.ReadOnly((IList)list), ArrayList.Synchronized((IList)list), new ArrayList() })
            List(each);
        var queue = Each(new Queue(Some), (q, n) => q.Enqueue(q.Dequeue()));
        queue.Enqueue(queue.Dequeue());
        List(queue);
        List(Queue.Synchronized(queue));
        List(new Stack(Some));
        List(Stack.Synchronized(new Stack(Words)));
        List(new BitArray(Some.Select(n => n % 3 == 0).ToArray()));
        List(new Rows(Some));
        List(new FixedRows(Some));
        Map(Filled(new Index()));
        Map(Hashtable.Synchronized(Filled(new Hashtable())), Filled(new Hashtable()));
        Map(SortedList.Synchronized(Filled(new SortedList())), Filled(new SortedList()));
        MapAndSides(Filled(new Hashtable()));
        MapAndSides(Filled(new SortedList()));
        MapAndSides(Filled(new Exception().Data));
        MapAndSides(Filled(new ListDictionary()));
        MapAndSides(Filled(new HybridDictionary()));
        Map(new HybridDictionary { [Place] = 1 });
        MapAndSides(Filled(new OrderedDictionary()));
        Map(new OrderedDictionary());
        List(After(new StringCollection(), c => c.AddRange(Words)));
        MapAndSides(Each(new StringDictionary(), (d, n) => d.Add($"k{n}", $"v{n}")));
        var names = Each(new NameValueCollection(), (c, n) => c.Add($"k{n % 30}", $"v{n}"));
        Map(names, names.AllKeys.Select(key => new DictionaryEntry(key!, names.GetValues(key))));
        List(names.Keys);
    }

    static void GenericCollections()
    {
        List(Some.ToList());
        List(After(new Numbers(), n => n.AddRange(Some)));
        List(After(Words.ToHashSet(), set => set.ExceptWith(Words[2..7])));
        List(new HashSet<int>());
        List(After(new Queue<int>(Some), q => Array.ForEach(Some[..7], _ => q.Enqueue(q.Dequeue()))));
        List(new Stack<string>(Words));
        List(After(new LinkedList<int>(Some), l => l.AddFirst(-1)));
        List(new LinkedList<string>());
        List(new SortedSet<string>(Words));
        var heap = new PriorityQueue<string, int>(Words.Zip(Some));
        List(heap, heap.UnorderedItems);
        List(heap.UnorderedItems);
        MapAndSides(Filled(new Dictionary<int, string>()));
        MapAndSides(new Dictionary<string, int>());
        MapAndSides(Filled(new SortedDictionary<int, string>()));
        MapAndSides(Filled(new SortedList<int, string>()));
        if (Later("System.Collections.Generic.OrderedDictionary`2", [typeof(int), typeof(string)]) is IDictionary ordered)
            MapAndSides(Filled(ordered));

        List(new Collection<int>(Some));
        List(Words.ToList().AsReadOnly());
        List(new ObservableCollection<int>(Some));
        List(new ReadOnlyObservableCollection<string>([.. Words]));
        List(new BindingList<int>(Some));
        List(Each(new ByNumber(), (c, n) => c.Add($"n{n}")));
        MapAndSides(new ReadOnlyDictionary<int, string>(Filled(new SortedDictionary<int, string>())));
        if (Later("System.Collections.ObjectModel.ReadOnlySet`1", [typeof(int)], Some.ToHashSet()) is { } set)
            List(set);
    }

    static void ConcurrentCollections()
    {
        MapAndSides(Filled(new ConcurrentDictionary<int, string>()));
        Map(new ConcurrentDictionary<Clash, int>(Some.ToDictionary(n => new Clash(n))));
        var queue = Each(new ConcurrentQueue<int>(), (q, n) => q.Enqueue(n));
        for (int round = 0; round < 2; round++)
        {
            // Enumerating the queue freezes its segments, so the first round sees them open.
            queue.TryDequeue(out _);
            List(queue, round == 0 ? Some[1..] : queue.ToArray());
        }
        List(Each(queue, (q, n) => q.Enqueue(n)));
        var ring = Each(new ConcurrentQueue<int>(Some[..20]), (q, n) => q.Enqueue(q.TryDequeue(out int first) ? first : -1));
        List(ring, Some[..20]);
        List(new ConcurrentStack<string>(Words));
        var bag = new ConcurrentBag<int>(Some);
        After(new Thread(() => Array.ForEach(Some[..5], n => bag.Add(bag.TryTake(out int taken) ? taken + 100 : n))), t => t.Start()).Join();
        List(bag);
        List(Each(new BlockingCollection<int>(), (c, n) => c.Add(n)));
    }

    static void ImmutableCollections()
    {
        var map = Some.ToDictionary(n => n, n => $"v{n}");
        List(Words.ToImmutableArray());
        List(Some.ToImmutableArray().ToBuilder());
        List(Some.ToImmutableList().RemoveAt(4));
        List(Words.ToImmutableList().ToBuilder());
        List(ImmutableList<int>.Empty);
        List(Some.Select(n => new Clash(n)).ToImmutableHashSet());
        List(Words.ToImmutableHashSet().ToBuilder());
        List(Some.ToImmutableSortedSet());
        List(Words.ToImmutableSortedSet().ToBuilder());
        List(ImmutableStack.Create(Some));
        List(Some.Aggregate(ImmutableQueue.Create(1, 2, 3), (q, n) => q.Enqueue(n)).Dequeue());
        MapAndSides(map.ToImmutableDictionary());
        MapAndSides(map.ToImmutableDictionary().ToBuilder());
        Map(map.ToImmutableSortedDictionary());
        Map(map.ToImmutableSortedDictionary().ToBuilder());
        List(((IDictionary)map.ToImmutableSortedDictionary()).Values);
        Map(Some.ToImmutableDictionary(n => new Clash(n), n => n));

        // Each size and kind of key has a class of its own.
        foreach (int size in new[] { 0, 3, 40 })
        {
            Frozen(Some[..size]);
            Frozen(Enumerable.Range(0, size));
            Frozen(Some[..size].Select(n => n * 1000));
            Frozen(Words[..size]);
            Frozen(Some[..size].Select(n => new string('x', n)));
            Frozen(Some[..size].Select(n => new Clash(n)));
        }
    }

    static void Frozen<T>(IEnumerable<T> keys) where T : notnull
    {
        List(keys.ToFrozenSet());
        Map(keys.ToFrozenDictionary(key => key, key => $"v{key}".Length));
    }

    static void Others()
    {
        char[] letters = [.. Some.Select(n => (char)('a' + n % 26))];
        List(new ArraySegment<string>(Words, 3, 30));
        List(Some.AsMemory(2, 25), Some[2..27]);
        List((ReadOnlyMemory<string>)Words.AsMemory(1), Words[1..]);
        List(Memory<int>.Empty, Some[..0]);
        Text(new string(letters).AsMemory(3, 30));
        Text(Memory<char>.Empty);
        List(Segment<int>.Of(Some), Segment<int>.Of(Some).ToArray());
        List(new ReadOnlySequence<int>(Some, 4, 20), Some[4..24]);
        List(default(ReadOnlySequence<int>), Some[..0]);
        Text(Segment<char>.Of(letters));
        Text(Each(new StringBuilder(), (text, n) => text.Append(n).Append(' ')).Insert(9, "<in>").Remove(2, 3));
        Text(new StringBuilder());

        List((IEnumerable<int>)[1]);
        List((IReadOnlyList<string>)["a", "b"]);
        List((IEnumerable<int>)[.. Some.Where(n => n > 3)]);
        Map(Some.ToLookup(n => n % 20));
        Map(Some[..0].ToLookup(n => n));

        List(new StringValues("one"));
        List(new StringValues(Words));
        var fields = Words.ToDictionary(word => word, word => new StringValues([word, "b"]));
        Map(new HeaderDictionary(fields));
        Map(new QueryCollection(fields));
        Map(new FormCollection(fields));
        Map(Each(new RouteValueDictionary(), (d, n) => d.Add($"k{n}", n)));

        Inline(Some[..20]);
        Inline(Words[..20]);
        // The debugger is not told the exact sizes of these.
        Inline(Some[..20].Select(n => new Odd((byte)n, 2, (byte)~n)).ToArray());
        Inline(Some[..20].Select(n => new Packed(n, 1)).ToArray());
        Inline(Some[..20].Select(n => new Padded((short)n)).ToArray());
        Inline(Some[..20].Select(n => ((byte)n, (byte)1, (byte)2)).ToArray());
        Inline(Some[..20].Select(n => ((short)n, n, -n)).ToArray());
        Header header = default;
        for (int i = 0; i < 21; i++)
            header.Words[i] = (short)-Some[i];
        List(typeof(Header).GetField("Words")!.GetValue(header)!, Some[..21].Select(n => -n));
        List(Vector256.Create(Some), Some[..8]);
        List(new Vector<int>(Some), Some[..Vector<int>.Count]);
    }

    static void Inline<T>(T[] all)
    {
        Twenty<T> twenty = default;
        all.CopyTo((Span<T>)twenty);
        List(twenty, all);
    }

    static void Main(string[] arguments)
    {
        OldCollections();
        GenericCollections();
        ConcurrentCollections();
        ImmutableCollections();
        Others();
        var assemblies = AppDomain.CurrentDomain.GetAssemblies().Where(a => a.FullName!.StartsWith("System."));
        // TreeSet is public only for the sake of serialisation.
        foreach (var type in assemblies.SelectMany(assembly => assembly.GetExportedTypes()))
        {
            if (type.Namespace!.StartsWith("System.Collections") && type.IsAssignableTo(typeof(IEnumerable)) && !type.IsInterface && type.Name != "TreeSet`1" && !Seen.Contains(type))
                Expected.Add($"{type}\thas no case");
        }
        File.WriteAllLines(arguments[0], Expected);
    }
}
