using OpenTelemetry;
using OpenTelemetry.Trace;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Text.Json;

namespace Store;

static class Telemetry
{
    public static readonly ActivitySource Source = new("Store");

    /// <summary>Turns on the OpenTelemetry SDK, which writes each span to the file as a line of JSON.</summary>
    public static void AddTelemetry(this IServiceCollection services, string file) =>
        services.AddOpenTelemetry().WithTracing(tracing => tracing
            .AddAspNetCoreInstrumentation()
            .AddHttpClientInstrumentation()
            .AddSource(Source.Name, "Npgsql")
            .AddProcessor(new SimpleActivityExportProcessor(new FileExporter(file))));

    /// <summary>What a request can see of tracing, all of which a profiler must leave as it is.</summary>
    public static async Task<object> Describe()
    {
        await Task.Yield();
        Activity? current = Activity.Current;
        return new
        {
            Activity = current?.OperationName,
            Source = current?.Source.Name,
            current?.ParentId,
            current?.Recorded,
            current?.IsAllDataRequested,
            Tags = current?.TagObjects.Select(tag => tag.Key).Order(),
            current?.Baggage,
            HasListeners = Source.HasListeners(),
            EventSources = EventSource.GetSources().Where(one => one.IsEnabled()).Select(one => one.Name).Order(),
        };
    }

    sealed class FileExporter(string file) : BaseExporter<Activity>
    {
        readonly StreamWriter writer = new(file) { AutoFlush = true };

        public override ExportResult Export(in Batch<Activity> batch)
        {
            foreach (Activity span in batch)
            {
                writer.WriteLine(JsonSerializer.Serialize(new
                {
                    name = span.DisplayName,
                    kind = span.Kind.ToString(),
                    trace = span.TraceId.ToHexString(),
                    span = span.SpanId.ToHexString(),
                    parent = span.ParentSpanId.ToHexString(),
                    tags = span.TagObjects.ToDictionary(tag => tag.Key, tag => tag.Value?.ToString()),
                }));
            }
            return ExportResult.Success;
        }
    }
}
