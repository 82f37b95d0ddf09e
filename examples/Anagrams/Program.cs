namespace Anagrams;

/// <summary>Finds the largest family of anagrams among random words, more slowly than it should.</summary>
static class Program
{
    static void Main()
    {
        List<string> words = Words.Unique(Words.Invent(60_000));
        var largest = words.GroupBy(Words.Signature).MaxBy(family => family.Count())!;
        Console.WriteLine($"{words.Count} words; the largest family has {largest.Count()}, such as {largest.First()}.");
    }
}

static class Words
{
    public static List<string> Invent(int count)
    {
        var random = new Random(1);
        return Enumerable.Range(0, count)
            .Select(_ => new string(random.GetItems("aeinorst".AsSpan(), random.Next(4, 8))))
            .ToList();
    }

    // The hot spot: a HashSet would not compare every pair.
    public static List<string> Unique(List<string> words)
    {
        var seen = new List<string>();
        foreach (string word in words)
        {
            if (!seen.Contains(word)) seen.Add(word);
        }
        return seen;
    }

    public static string Signature(string word) => string.Concat(word.Order());
}
