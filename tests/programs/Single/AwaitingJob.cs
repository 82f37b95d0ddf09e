// A console job with no requests and no activities. After a line of input it awaits for 3 s, in two places.
using System;
using System.Threading.Tasks;

static class Job
{
    static async Task Download() => await Task.Delay(2000); // download
    static async Task Upload() => await Task.Delay(1000); // upload

    static async Task Main()
    {
        Console.WriteLine("ready");
        Console.ReadLine();
        await Download();
        await Upload();
    }
}
