namespace Bookshop;

/// <summary>The load on the service.</summary>
static class Customers
{
    const int Count = 16, VisitsEach = 30;

    /// <summary>Returns the number of requests that they made.</summary>
    public static async Task<int> Visit(Uri shop)
    {
        using var http = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = shop };
        int[] requests = await Task.WhenAll(Enumerable.Range(0, Count).Select(seed => Browse(http, new Random(seed))));
        return requests.Sum();
    }

    static async Task<int> Browse(HttpClient http, Random random)
    {
        int requests = 0;
        for (int visit = 0; visit < VisitsEach; visit++)
        {
            string[] pages = ["/bestsellers", "/search?text=silent+wintr+garden", $"/books/{random.Next(Catalog.Size)}"];
            foreach (string page in pages)
            {
                await http.GetStringAsync(page);
                requests++;
            }
        }
        return requests;
    }
}
