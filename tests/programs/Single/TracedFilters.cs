// Filters that throw. Each exception's type says which method must catch it.
using System;
using System.Runtime.CompilerServices;

class ForOutside : Exception;

class ForNextClause : Exception;

class ForRecursive : Exception;

class ForCatchesItsOwn : Exception;

class ForNobody : Exception;

static class TracedFilters
{
    static int finallies;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Throws() => throw new ForNobody();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool ThrowsPastFinally()
    {
        try { return Throws(); }
        finally { finallies++; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool CatchesItsOwn()
    {
        try { throw new ForCatchesItsOwn(); }
        catch (ForCatchesItsOwn) when (finallies >= 0) { }
        return false;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Filtered(Func<bool> filter)
    {
        try
        {
            try { throw new ForOutside(); }
            finally { finallies++; }
        }
        catch when (filter()) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Outside(Func<bool> filter)
    {
        try { Filtered(filter); }
        catch (ForOutside) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void NextClause()
    {
        try { throw new ForNextClause(); }
        catch when (Throws()) { }
        catch when (ThrowsPastFinally()) { }
        catch (ForNextClause) when (finallies >= 0) { }
    }

    // The same method catches both inside the filter and outside it.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Recursive(bool isOuter)
    {
        try { throw new ForRecursive(); }
        catch when (isOuter && Recursive(false) && Throws()) { }
        catch (ForRecursive) { }
        return true;
    }

    static void Main(string[] arguments)
    {
        for (int i = 0; i < int.Parse(arguments[0]); i++)
        {
            Outside(Throws);
            Outside(ThrowsPastFinally);
            Outside(CatchesItsOwn);
            NextClause();
            Recursive(true);
        }
    }
}
