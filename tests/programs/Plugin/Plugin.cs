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

public class PluginFault() : Exception("from the plugin");

public static class Prices
{
    public static int Twice(int price) => 2 * price; // twice
}
