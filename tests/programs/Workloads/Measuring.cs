using System.Diagnostics.Metrics;
using System.Diagnostics.Tracing;
using System.Globalization;

namespace Workloads;

/// <summary>Counters and meters with known values, in a culture that writes 0,5.</summary>
static class Measuring
{
    public static void Run()
    {
        var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        culture.NumberFormat.NumberDecimalSeparator = ",";
        culture.NumberFormat.NumberGroupSeparator = ".";
        CultureInfo.DefaultThreadCurrentCulture = culture;

        using var source = new EventSource("Test.Counters");
        using var depth = new PollingCounter("depth", source, () => 42.5) { DisplayName = "Queue depth", DisplayUnits = "items" };
        using var latency = new EventCounter("latency", source);
        using var orders = new IncrementingEventCounter("orders", source);
        using var meter = new Meter("Test.Meter");
        meter.CreateObservableGauge("temperature", () => -1.25, "=C, \"cold\"");
        var sold = meter.CreateCounter<int>("sold", "hats");
        var active = meter.CreateUpDownCounter<int>("active");
        var sizes = meter.CreateHistogram<double>("sizes", "By");
        Running.OnCue(() =>
        {
            latency.WriteMetric(10);
            latency.WriteMetric(30);
            orders.Increment(7);
            sold.Add(3, new("colour", "grün"), new("size", 9));
            sold.Add(5);
            active.Add(4);
            active.Add(-6);
            for (int i = 0; i < 100; i++) sizes.Record(64);
        });
    }
}
