// A handler's second request runs precompiled methods of System.Net.Http that its first did not.
// On .NET 11 they refer to the image's own list of assemblies, which is numbered from the end of the metadata's.
using System;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

static class Program
{
    // An ordinary async method asks for a task, where the framework's own would suspend without one.
    sealed class Passing(HttpMessageHandler inner) : DelegatingHandler(inner)
    {
        protected override async Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancellation) =>
            await base.SendAsync(request, cancellation);
    }

    static async Task Main()
    {
        var client = new HttpClient(new Passing(new SocketsHttpHandler { UseProxy = false, ConnectCallback = (_, _) => throw new TimeoutException() }));
        await Task.WhenAny(client.GetAsync("http://unused"));
        Console.WriteLine("ready");
        Console.ReadLine();
        Task second = await Task.WhenAny(client.GetAsync("http://unused"));
        Console.WriteLine(second.Exception!.InnerException!.GetType().Name);
    }
}
