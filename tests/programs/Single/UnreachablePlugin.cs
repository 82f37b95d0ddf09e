// What Unreachable.cs loads as a collectible assembly.
public static class Plugin
{
    public static int Run(int x) => 2 * Missed.InPlugin(x);
}
