// An independent reader of a .nettrace: prints each event as a line of JSON, by TraceEvent, and then
// the number lost. With a second argument, it prints the stacks of that provider's events instead.
using System.Text.Json;
using System.Text.Json.Serialization;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Etlx;
using Microsoft.Diagnostics.Tracing.EventPipe;
using Microsoft.Diagnostics.Tracing.Parsers;
using Microsoft.Diagnostics.Tracing.Parsers.Clr;

var options = new JsonSerializerOptions { NumberHandling = JsonNumberHandling.AllowNamedFloatingPointLiterals };
using var output = new StreamWriter(Console.OpenStandardOutput());
void Print(object value) => output.WriteLine(JsonSerializer.Serialize(value, options));

object? Plain(object? value) => value switch
{
    Enum named => Convert.ChangeType(named, named.GetTypeCode()),
    DateTime time => time.ToUniversalTime(),
    IDictionary<string, object> members => members.ToDictionary(one => one.Key, one => Plain(one.Value)),
    Array array => array.Cast<object>().Select(Plain).ToArray(),
    _ => value,
};

if (args.Length > 1)
{
    using var log = new TraceLog(TraceLog.CreateFromEventPipeDataFile(args[0]));
    foreach (var one in log.Events.Where(one => one.ProviderName == args[1]))
    {
        var frames = new List<string>();
        for (var stack = one.CallStack(); stack != null; stack = stack.Caller) frames.Add(stack.CodeAddress.FullMethodName);
        Print(frames);
    }
    return;
}

using var source = new EventPipeEventSource(args[0]);
TraceEventParser[] parsers = [source.Clr, new ClrRundownTraceEventParser(source), new SampleProfilerTraceEventParser(source), source.Dynamic];
foreach (var parser in parsers) parser.All += _ => { };
source.AllEvents += one => Print(new
{
    provider = one.ProviderName,
    id = (int)one.ID,
    pid = one.ProcessID,
    thread = one.ThreadID,
    ms = one.TimeStampRelativeMSec,
    activity = one.ActivityID,
    payload = one.PayloadNames.Index().DistinctBy(field => field.Item).ToDictionary(field => field.Item, field => Plain(one.PayloadValue(field.Index))),
});
source.Process();
Print(source.EventsLost);
