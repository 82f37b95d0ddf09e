namespace Bookshop;

/// <summary>Each handler awaits the catalog first, so its work runs on some other thread's stack.</summary>
static class Api
{
    public static async Task<IResult> Search(string text, Catalog catalog) =>
        Results.Ok(await catalog.FindSimilar(text, genre: null));

    public static async Task<IResult> ShowBook(int id, Catalog catalog)
    {
        if (await catalog.Find(id) is not { } book) return Results.NotFound();
        return Results.Ok(new { book, SeeAlso = await catalog.FindSimilar(book.Title, book.Genre) });
    }

    public static async Task<IResult> Bestsellers(Catalog catalog)
    {
        List<Book> books = await catalog.Load(genre: null);
        books.Sort((one, other) => other.Sold - one.Sold);
        return Results.Ok(books.Take(10));
    }
}
