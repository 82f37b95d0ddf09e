// Makes and runs as many dynamic methods and compiled regexes as its last argument says, at a line
// of input.
using System;
using System.Reflection.Emit;
using System.Text.RegularExpressions;

static class Emits
{
    static int Emit(int number)
    {
        var method = new DynamicMethod($"Emitted{number}", typeof(int), [], typeof(Emits).Module);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldc_I4, number);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>()();
    }

    static void Main(string[] arguments)
    {
        Console.WriteLine("ready");
        Console.ReadLine();
        for (int i = 0; i < int.Parse(arguments[^1]); i++)
            GC.KeepAlive(Emit(i) > 0 & new Regex($"a{i}b+c", RegexOptions.Compiled).IsMatch($"a{i}bbc"));
        Console.WriteLine("done");
        Console.ReadLine();
    }
}
