// Passes an empty object of each of the framework's types to Take, and writes to a file how
// reflection names it and the structs in it.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Json;

#pragma warning disable CS0649

namespace Shop;

class Order { public enum State { Open } public struct Line<T> { public struct Part<U> { public U Value; } } }
struct Box<T> { public T Content; public KeyValuePair<T, Order[]>? Pair; }

class Holder<T>
{
    public Box<Box<Order>> Nested;
    public Box<T> OfParameter;
    public KeyValuePair<T, List<Order>[,][]> Pair;
    public (Order, (int, Uri)) Tuple;
    public Dictionary<int, Order>.Enumerator Enumerator;
    public Order.Line<Order>.Part<Box<Order.State?>> Part;
}

static class ValueNames
{
    const BindingFlags Declared = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    static readonly Dictionary<Type, string> Keywords = new()
    {
        [typeof(bool)] = "bool", [typeof(byte)] = "byte", [typeof(sbyte)] = "sbyte", [typeof(char)] = "char",
        [typeof(short)] = "short", [typeof(ushort)] = "ushort", [typeof(int)] = "int", [typeof(uint)] = "uint",
        [typeof(long)] = "long", [typeof(ulong)] = "ulong", [typeof(nint)] = "nint", [typeof(nuint)] = "nuint",
        [typeof(float)] = "float", [typeof(double)] = "double", [typeof(decimal)] = "decimal",
        [typeof(string)] = "string", [typeof(object)] = "object",
    };

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Take(object[] values) { }

    // A short name has no namespaces, nor the types around it up to the first that is generic.
    static string Name(Type type, bool isShort)
    {
        if (Keywords.TryGetValue(type, out string? keyword))
            return keyword;
        if (Nullable.GetUnderlyingType(type) is { } inner)
            return Name(inner, isShort) + "?";
        string ranks = "";
        for (; type.IsArray; type = type.GetElementType()!)
            ranks += $"[{new string(',', type.GetArrayRank() - 1)}]";
        if (ranks != "")
            return Name(type, isShort) + ranks;
        List<string> levels = [];
        for (var level = type; level != null; level = level.DeclaringType)
        {
            var own = type.GetGenericArguments()[(level.DeclaringType?.GetGenericArguments().Length ?? 0)..level.GetGenericArguments().Length];
            levels.Insert(0, level.Name.Split('`')[0] + (own.Length > 0 ? $"<{string.Join(", ", own.Select(x => Name(x, isShort)))}>" : ""));
        }
        var kept = isShort ? levels.SkipWhile((level, i) => !level.Contains('<') && i + 1 < levels.Count) : levels.Prepend(type.Namespace);
        return string.Join('.', kept.OfType<string>());
    }

    static object Describe(Type type, int depth) => new
    {
        name = Name(type, false),
        shortName = Name(type, true),
        fields = type.GetFields(Declared).Where(field => depth > 0 && field.FieldType.IsValueType && !field.FieldType.IsPrimitive)
            .ToDictionary(field => field.Name, field => Describe(field.FieldType, depth - 1)),
    };

    static Type? Closed(Type type)
    {
        Type[] some = [typeof(Order), typeof(KeyValuePair<int, Order[]>), typeof(int)];
        for (int first = 0; type.IsGenericTypeDefinition && first < some.Length; first++)
        {
            try { return type.MakeGenericType([.. type.GetGenericArguments().Select((_, i) => some[(first + i) % some.Length])]); }
            catch (ArgumentException) { }
        }
        return type.IsGenericTypeDefinition ? null : type;
    }

    // No code of the type's may run, and a task goes by the name of its public class.
    static bool CanBeEmpty(Type type) =>
        !type.IsAbstract && !type.IsByRefLike && !type.IsEnum && type != typeof(void) && type != typeof(string) &&
        !type.IsAssignableTo(typeof(Delegate)) && !type.IsAssignableTo(typeof(System.Threading.Tasks.Task)) &&
        !type.IsAssignableTo(typeof(Type)) && type.Name is not ("Nullable`1" or "__Canon") && !type.FullName!.Contains('<') &&
        (type.TypeInitializer == null || type.Attributes.HasFlag(TypeAttributes.BeforeFieldInit));

    static object Empty(Type type)
    {
        object empty = RuntimeHelpers.GetUninitializedObject(type);
        GC.SuppressFinalize(empty);
        return empty;
    }

    static void Main(string[] arguments)
    {
        string[] assemblies = ["System.Private.CoreLib", "System.Collections", "System.Collections.Immutable", "System.Linq", "System.Text.Json", "System.Net.Http"];
        var all = assemblies.SelectMany(name => Assembly.Load(name).GetTypes()).Where(CanBeEmpty).Select(Closed).OfType<Type>();
        // Most have a plain name and no struct in them, and a few of those are enough.
        var types = all.Where((type, i) => i % 20 == 0 || type.IsGenericType || type.GetFields(Declared).Any(field => field.FieldType is { IsGenericType: true, IsValueType: true }))
            .Prepend(typeof(Holder<Order>)).Prepend(typeof(Holder<Box<Uri>>)).ToArray();
        File.WriteAllText(arguments[0], JsonSerializer.Serialize(types.Select(type => Describe(type, 3))));
        foreach (var some in types.Chunk(10))
            Take([.. some.Select(Empty)]);
    }
}
