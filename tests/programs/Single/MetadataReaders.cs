// Reads the core library's metadata all the time, as the JIT compiler and the type loader do, and
// counts the reads that go wrong. A line of input makes it await a little, and reply with the count.
using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

static class MetadataReaders
{
    static int wrong;
    static volatile bool stopping;

    static void Read()
    {
        var module = typeof(object).Module;
        int token = typeof(string).GetMethod("IsNullOrEmpty")!.MetadataToken;
        byte[] expected = module.ResolveSignature(token);
        while (!stopping)
        {
            try
            {
                if (!module.ResolveSignature(token).SequenceEqual(expected)) wrong++;
            }
            catch (Exception)
            {
                wrong++;
            }
        }
    }

    static async Task Work() => await Task.Run(() => Task.Delay(1));

    static void Main()
    {
        Thread[] readers = [new(Read), new(Read)];
        foreach (var reader in readers) reader.Start();
        Console.WriteLine("ready");
        Console.ReadLine();
        Work().Wait();
        stopping = true;
        foreach (var reader in readers) reader.Join();
        Console.WriteLine(wrong);
        Console.ReadLine();
    }
}
