namespace Bookshop;

record Book(int Id, string Title, int Genre, int Sold);

/// <summary>Stands in for a database: it has random books, and each query takes a moment.</summary>
sealed class Catalog
{
    public const int Size = 6000;
    readonly Book[] books;

    public Catalog()
    {
        string[] words = ["silent", "river", "winter", "garden", "last", "letter", "golden", "harbour", "night"];
        var random = new Random(1);
        books = Enumerable.Range(0, Size)
            .Select(id => new Book(id, string.Join(' ', random.GetItems(words, 3)), id % 4, random.Next(100_000)))
            .ToArray();
    }

    public async Task<Book?> Find(int id)
    {
        await Task.Delay(2);
        return books.ElementAtOrDefault(id);
    }

    public async Task<List<Book>> Load(int? genre)
    {
        await Task.Delay(2);
        return books.Where(book => genre is null || book.Genre == genre).ToList();
    }

    // The hot spot: an index would not compare the text with every title.
    public async Task<List<Book>> FindSimilar(string text, int? genre)
    {
        var similar = new List<Book>();
        foreach (Book book in await Load(genre))
        {
            if (Spelling.Distance(text, book.Title) <= 2) similar.Add(book);
        }
        return similar;
    }
}

static class Spelling
{
    /// <summary>How many letters must be added, removed or changed to turn one text into the other.</summary>
    public static int Distance(string from, string to)
    {
        int[] row = Enumerable.Range(0, to.Length + 1).ToArray();
        foreach (char letter in from)
        {
            int diagonal = row[0]++;
            for (int i = 1; i < row.Length; i++)
            {
                int changed = diagonal + (letter == to[i - 1] ? 0 : 1);
                diagonal = row[i];
                row[i] = Math.Min(changed, Math.Min(row[i], row[i - 1]) + 1);
            }
        }
        return row[^1];
    }
}
