// An independent reader of a heap: has a process dump itself, and prints the count and size of each
// type's objects as JSON, by ClrMD.
using System.Text.Json;
using Microsoft.Diagnostics.NETCore.Client;
using Microsoft.Diagnostics.Runtime;

new DiagnosticsClient(int.Parse(args[0])).WriteDump(DumpType.WithHeap, args[1]);
using var target = DataTarget.LoadDump(args[1]);
var heap = target.ClrVersions.Single().CreateRuntime().Heap;
var types = heap.EnumerateObjects().Where(one => one.IsValid && !one.IsFree).GroupBy(one => one.Type!.MethodTable).Select(all => new
{
    type = all.First().Type!.Name,
    objects = all.Count(),
    bytes = all.Sum(one => (long)one.Size),
});
Console.WriteLine(JsonSerializer.Serialize(types));
