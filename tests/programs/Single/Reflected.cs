// Allocates arrays of the framework's types, or compiles their methods, and prints the C# names that
// reflection gives them.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

class Outer<A, B>
{
    public class Middle
    {
        public struct Inner<C>
        {
            public static void Run<D, E>() { }
        }
    }
}

struct Größe { }

static unsafe class Program
{
    const BindingFlags Declared = (BindingFlags)62;

    static readonly Dictionary<Type, string> Keywords = new()
    {
        [typeof(bool)] = "bool", [typeof(byte)] = "byte", [typeof(sbyte)] = "sbyte",
        [typeof(char)] = "char", [typeof(short)] = "short", [typeof(ushort)] = "ushort",
        [typeof(int)] = "int", [typeof(uint)] = "uint", [typeof(long)] = "long",
        [typeof(ulong)] = "ulong", [typeof(nint)] = "nint", [typeof(nuint)] = "nuint",
        [typeof(float)] = "float", [typeof(double)] = "double", [typeof(decimal)] = "decimal",
        [typeof(string)] = "string", [typeof(object)] = "object", [typeof(void)] = "void",
    };

    static readonly Type[] Values =
    {
        typeof(int), typeof(long?), typeof(DayOfWeek), typeof((byte, (char, Guid))),
        typeof(KeyValuePair<short, Größe>), typeof(Environment.SpecialFolder),
    };

    static readonly Type[] Anything = Values
        .Concat(new[] { typeof(string), typeof(int[][,]), typeof(List<object[]>), typeof(byte*[]) })
        .ToArray();

    // The framework has no code for these, and shares none.
    static readonly Type[] Own = { typeof(Größe), typeof(Größe?), typeof((byte, (char, Größe))) };

    static readonly List<object> Kept = new();
    static int turn;

    static string List(IEnumerable<Type> types) =>
        types.Any() ? $"<{string.Join(", ", types.Select(Spell))}>" : "";

    static string Qualify(Type type, Type[] arguments)
    {
        int outer = type.DeclaringType?.GetGenericArguments().Length ?? 0;
        string before = type.IsNested ? Qualify(type.DeclaringType!, arguments[..outer]) + "."
            : type.Namespace == null ? "" : type.Namespace + ".";
        return before + Regex.Replace(type.Name, @"`\d+$|\\(?=.)", "") + List(arguments[outer..]);
    }

    static string Spell(Type type)
    {
        string ranks = "";
        for (; type.IsArray; type = type.GetElementType()!)
            ranks += $"[{new string(',', type.GetArrayRank() - 1)}]";
        if (type.IsPointer || type.IsByRef)
            return Spell(type.GetElementType()!) + (type.IsPointer ? "*" : "&") + ranks;
        if (type.IsFunctionPointer)
            return "delegate*" + List(type.GetFunctionPointerParameterTypes().Append(type.GetFunctionPointerReturnType())) + ranks;
        if (Nullable.GetUnderlyingType(type) is Type value)
            return Spell(value) + "?" + ranks;
        return (Keywords.GetValueOrDefault(type) ?? Qualify(type, type.GetGenericArguments())) + ranks;
    }

    static Type[] Some(Type[] parameters, Type[] choice) =>
        parameters.Select(_ => choice[turn++ % choice.Length]).ToArray();

    /// <summary>Leaves out what breaks a constraint, or cannot be an element or be compiled.</summary>
    static void Try(Action action)
    {
        try
        {
            action();
        }
        catch (Exception e) when (e is ArgumentException or BadImageFormatException or TypeLoadException or NotSupportedException) { }
    }

    static IEnumerable<Type> Framework(Type[] choice)
    {
        var types = new List<Type>();
        foreach (Type sample in new[] { typeof(object), typeof(SortedSet<>), typeof(Enumerable) })
        {
            foreach (Type type in sample.Assembly.GetTypes().Where(type => !type.FullName!.Contains('<')))
                Try(() => types.Add(type.IsGenericType ? type.MakeGenericType(Some(type.GetGenericArguments(), choice)) : type));
        }
        return types.Where(type => type.Name != "__Canon");
    }

    static Type Nest(Type generic, int depth) =>
        depth == 0 ? typeof(int) : generic.MakeGenericType(Enumerable.Repeat(Nest(generic, depth - 1), generic.GetGenericArguments().Length).ToArray());

    static Type Emit(string name) =>
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Made"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("Made").DefineType(name).CreateType();

    static IEnumerable<Type> Unusual() => new[]
    {
        typeof(int[][,][]), typeof(int?[,,]), typeof(int*), typeof(void**), typeof(Guid*[,]),
        typeof(KeyValuePair<int, long>*), typeof(delegate*<void>), typeof(delegate*<int, string[], byte*>),
        typeof(delegate*<ref int, List<int>, void>), typeof(List<delegate*<int, long>[]>),
        typeof((int, long, byte, char, bool, short, float, string, object)),
        typeof(Outer<int, string[]>.Middle.Inner<List<Größe>>), typeof(List<int[]>[,]),
        typeof(Func<int, int, int, int, int, int, int, int, int, int, int, int, int, int, int, int, long>),
        Nest(typeof(List<>), 30), Nest(typeof(KeyValuePair<,>), 7),
        Emit("Long." + new string('x', 900)), Emit("Odd.a+b,c[d]"),
    };

    /// <summary>They leave out the types around a nested one, and a function pointer's signature.</summary>
    static string AsEventsTell(Type type, string name)
    {
        while (type.HasElementType)
            type = type.GetElementType()!;
        string told = type.IsFunctionPointer ? "delegate*<?>"
            : type.IsNested ? type.Name.Split('`')[0] + List(type.GetGenericArguments()) : Spell(type);
        return told + name[Spell(type).Length..];
    }

    static int RuntimeSize(Type type) => !type.IsValueType ? sizeof(nint)
        : (int)typeof(Unsafe).GetMethod("SizeOf")!.MakeGenericMethod(type).Invoke(null, null)!;

    static void Allocate(IEnumerable<Type> types, int bytes)
    {
        foreach (Type type in types)
        {
            Try(() =>
            {
                Kept.Add(Array.CreateInstance(type, Math.Max(1, bytes / RuntimeSize(type))));
                string name = Spell(Kept[^1].GetType());
                Console.WriteLine(bytes == 1 ? name : $"{name}\t{AsEventsTell(Kept[^1].GetType(), name)}");
            });
        }
    }

    static void Compile(MethodBase method)
    {
        Type type = method.DeclaringType!;
        Type[] own = method.IsGenericMethod ? method.GetGenericArguments() : Type.EmptyTypes;
        // A virtual method is compiled only if it has an entry point.
        method.MethodHandle.GetFunctionPointer();
        RuntimeHelpers.PrepareMethod(method.MethodHandle, type.GetGenericArguments().Concat(own).Select(x => x.TypeHandle).ToArray());
        Console.WriteLine($"{Qualify(type, type.GetGenericArguments())}.{method.Name}\t{List(own)}");
    }

    static void CompileSome()
    {
        var types = Framework(Own).Where(type => type.IsGenericType);
        foreach (Type type in types.Append(typeof(Outer<int, byte>.Middle.Inner<Größe>)))
        {
            var methods = type.GetMethods(Declared).Concat<MethodBase>(type.GetConstructors(Declared))
                .Where(x => x.GetMethodBody() != null && !x.Name.StartsWith('<') && !(x.IsVirtual && type.IsValueType))
                .Where(x => !x.CustomAttributes.Concat(type.CustomAttributes).Any(a => a.AttributeType.Name == "IntrinsicAttribute"));
            if (methods.MaxBy(x => x.Name.Length + (x.IsGenericMethod ? 99 : 0)) is MethodBase method)
                Try(() => Compile(method.IsGenericMethod ? ((MethodInfo)method).MakeGenericMethod(Some(method.GetGenericArguments(), Own)) : method));
        }
    }

    static void Main(string[] args)
    {
        if (args[0] == "methods")
            CompileSome();
        else if (args[0] == "large")
            Allocate(Unusual().Concat(Framework(Anything).Where((_, i) => i % 60 == 0)), 1 << 20);
        else
            Allocate(Unusual().Concat(Framework(Anything)), 1);
        if (args[0] != "kept")
            return;
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }
}
