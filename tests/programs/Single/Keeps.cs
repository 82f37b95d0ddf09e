// Allocates 20 MB, keeps all of it and exits. With a large first generation, nothing is collected.
static class Keeps
{
    static readonly byte[][] kept = new byte[2000][];

    static void Main()
    {
        for (int i = 0; i < kept.Length; i++)
            kept[i] = new byte[10_000];
    }
}
