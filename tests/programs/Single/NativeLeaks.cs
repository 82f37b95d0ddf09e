// A service in which three routes forget to dispose of something, and one does not. Each line of
// input is a route and a number of requests, and gets the growth of malloc's bytes in reply.
using System;
using System.Collections.Concurrent;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Net.Http;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Data.Sqlite;
using Microsoft.Extensions.Logging;

static class Handlers
{
    static readonly ConcurrentBag<object> forgotten = [];
    static readonly byte[] certificate = new CertificateRequest("CN=shop", RSA.Create(2048),
            HashAlgorithmName.SHA256, RSASignaturePadding.Pkcs1)
        .CreateSelfSigned(DateTimeOffset.Now, DateTimeOffset.Now.AddDays(1)).RawData;

    public static async Task Compress()
    {
        await Task.Delay(1);
        var stream = new GZipStream(new MemoryStream(), CompressionLevel.Optimal);
        stream.Write(certificate);
        forgotten.Add(stream);
    }

    public static async Task CompressAndDispose()
    {
        await Task.Delay(1);
        using var stream = new GZipStream(new MemoryStream(), CompressionLevel.Optimal);
        stream.Write(certificate);
    }

    public static async Task Verify()
    {
        await Task.Delay(1);
        for (int i = 0; i < 60; i++) forgotten.Add(new X509Certificate2(certificate));
    }

    public static async Task Query()
    {
        await Task.Delay(1);
        var connection = new SqliteConnection("Data Source=:memory:");
        connection.Open();
        new SqliteCommand("CREATE TABLE t AS SELECT randomblob(50000)", connection).ExecuteNonQuery();
        forgotten.Add(connection);
    }
}

static class NativeLeaks
{
    static async Task Main(string[] folders)
    {
        AssemblyLoadContext.Default.Resolving += (context, name) =>
            context.LoadFromAssemblyPath($"{folders[0]}/{name.Name}.dll");
        AssemblyLoadContext.Default.ResolvingUnmanagedDll += (_, name) =>
            NativeLibrary.Load($"{(name == "e_sqlite3" ? folders[1] : folders[2])}/lib{name}.so");
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        var app = builder.Build();
        app.MapGet("/compress", Handlers.Compress);
        app.MapGet("/tidy", Handlers.CompressAndDispose);
        app.MapGet("/verify", Handlers.Verify);
        app.MapGet("/query", Handlers.Query);
        await app.StartAsync();
        var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
        Console.WriteLine("ready");
        while (Console.ReadLine()?.Split(' ') is [var route, var count])
        {
            long before = library_bytes_in_use();
            for (int i = 0; i < int.Parse(count); i++)
                await client.GetStringAsync($"{app.Urls.First()}/{route}");
            Console.WriteLine(library_bytes_in_use() - before);
        }
    }

    [DllImport("allocating_lazy")] static extern long library_bytes_in_use();
}
