using OpenTelemetry;
using OpenTelemetry.Trace;
using System.Diagnostics;

/// <summary>Lets the benchmark turn the OpenTelemetry SDK on and off, as it attaches a profiler.</summary>
static class TelemetrySwitch
{
    static TracerProvider? provider;

    public static void MapTelemetrySwitch(this WebApplication app)
    {
        app.MapGet("/telemetry/on", TurnOn);
        app.MapGet("/telemetry/off", TurnOff);
    }

    static void TurnOn() =>
        provider = Sdk.CreateTracerProviderBuilder()
            .AddAspNetCoreInstrumentation()
            .AddHttpClientInstrumentation()
            .AddSource("Npgsql")
            .AddProcessor(new BatchActivityExportProcessor(new Discarding()))
            .Build();

    static void TurnOff() => provider?.Dispose();

    /// <summary>A real exporter would only add to the SDK's cost.</summary>
    sealed class Discarding : BaseExporter<Activity>
    {
        public override ExportResult Export(in Batch<Activity> batch) => ExportResult.Success;
    }
}
