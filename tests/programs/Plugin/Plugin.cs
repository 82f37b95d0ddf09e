using System.Runtime.CompilerServices;

namespace Plugin;

public struct Token : IComparable<Token>
{
    public long Value;

    public readonly int CompareTo(Token other) => Value.CompareTo(other.Value);
}

/// <summary>Loaded from bytes into a collectible context, run and unloaded.</summary>
public static class Entry
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Run(int count)
    {
        long sum = 1;
        for (int i = 0; i < count * 100; i++) sum = sum * 31 + i; // plugin loop

        // The framework's code for a collectible type dies with the plugin too.
        var tokens = new Token[count];
        for (int i = 0; i < count; i++) tokens[i].Value = sum = sum * 31 + i;
        Array.Sort(tokens);
        return tokens[0].Value;
    }

    public static void Fail() => throw new PluginFault();
}

/// <summary>Its state machines, and the framework's boxes for them, are collectible types.</summary>
public static class Awaiting
{
    public static async Task<int> Outer(int steps) => (int)(await Inner<Token>(steps)).Value + steps;

    static async Task<T> Inner<T>(int steps) where T : struct
    {
        for (int step = 0; step < steps; step++)
        {
            await Task.Yield();
            Entry.Run(500);
        }
        return default;
    }
}

/// <summary>Statics of each kind, which outlast their objects for a while after an unload.</summary>
public static class State
{
    static readonly List<string> Names = ["plugin"];
    [ThreadStatic] static string? lastName;

    static class Of<T>
    {
        public static readonly T[] Items = new T[1];
    }

    public static int Touch() => (lastName = Names[0]).Length + Of<Token>.Items.Length;
}

public class PluginFault() : Exception("from the plugin");

public static class Prices
{
    public static int Twice(int price) => 2 * price; // twice
}
