#include "cli/eventpipe/counter_readings.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"

#include <inttypes.h>

enum metrics_event {
    COLLECTION_START = 2,
    COUNTER_PUBLISHED = 4,
    GAUGE_PUBLISHED = 5,
    HISTOGRAM_PUBLISHED = 6,
    METRICS_ERROR = 9,
    SERIES_LIMIT_REACHED = 12,
    HISTOGRAM_LIMIT_REACHED = 13,
    CALLBACK_ERROR = 14,
    SESSION_NOT_SHARED = 15,
    UP_DOWN_PUBLISHED = 16,
    SESSION_DIFFERS = 17,
};

static void set(struct counter_reading *reading, enum counter_figure figure, double number)
{
    reading->figures[figure] = number;
    reading->known |= 1U << figure;
}

static void set_from_member(struct counter_reading *reading, enum counter_figure figure,
                            const struct payload_value *object, const char *name)
{
    const struct payload_value *member = payload_member(object, name);
    if (member)
        set(reading, figure, value_real(member));
}

/* Meters send numbers as text, and empty text for a missing one. */
static void set_from_text(struct counter_reading *reading, enum counter_figure figure,
                          const char *text)
{
    char *end;
    double number = strtod(text, &end);
    if (end != text)
        set(reading, figure, number);
}

static void set_rate(struct counter_reading *reading, double seconds)
{
    if (reading_has(reading, FIGURE_INCREASE) && seconds > 0)
        set(reading, FIGURE_RATE, reading->figures[FIGURE_INCREASE] / seconds);
}

static void copy_texts(struct payload *payload, const struct payload_value *object,
                       const char *const fields[COUNTER_TEXTS], struct counter_reading *reading)
{
    for (size_t i = 0; i < COUNTER_TEXTS; i++) {
        if (!reading->texts[i])
            reading->texts[i] = xstrdup(value_text(payload, payload_member(object, fields[i])));
    }
}

/*
 * The runtime's first cpu-usage covers the time since the machine started, not the interval, so we
 * drop it.
 */
static bool is_first_cpu_usage(struct counter_reader *reader, const struct counter_reading *reading)
{
    bool is_first = !reader->has_had_cpu_usage &&
                    strcmp(reading->texts[TEXT_NAME], "cpu-usage") == 0 &&
                    strcmp(reading->texts[TEXT_PROVIDER], "System.Runtime") == 0;
    reader->has_had_cpu_usage |= is_first;
    return is_first;
}

static bool read_event_counter(struct counter_reader *reader, const struct trace_event *event,
                               struct counter_reading *reading)
{
    struct payload *payload = &reader->payload;
    const struct payload_value *object = payload_member(payload->values, "Payload");
    if (!payload_member(object, "Name"))
        return false;
    reading->texts[TEXT_PROVIDER] = xstrdup(event->type->provider->name);
    copy_texts(payload, object,
               (const char *[]){"", "Name", "Metadata", "DisplayUnits", "DisplayName"}, reading);
    reading->kind = payload_member(object, "Increment") ? COUNTER_RISING : COUNTER_GAUGE;
    set_from_member(reading, FIGURE_INCREASE, object, "Increment");
    set_rate(reading, value_real(payload_member(object, "IntervalSec")));
    set_from_member(reading, FIGURE_COUNT, object, "Count");
    /* With no values, the source sends a mean of zero, which we must not show. */
    if (value_integer(payload_member(object, "Count")) && !is_first_cpu_usage(reader, reading)) {
        set_from_member(reading, FIGURE_VALUE, object, "Mean");
        set_from_member(reading, FIGURE_MIN, object, "Min");
        set_from_member(reading, FIGURE_MAX, object, "Max");
    }
    return true;
}

static void read_histogram(struct payload *payload, struct counter_reading *reading)
{
    static const char *const quantiles[] = {[FIGURE_P50] = "0.5=", "0.95=", "0.99="};
    set_from_member(reading, FIGURE_COUNT, payload->values, "count");
    set_from_member(reading, FIGURE_SUM, payload->values, "sum");
    const char *text = payload_text(payload, "quantiles");
    for (enum counter_figure figure = FIGURE_P50; figure <= FIGURE_P99; figure++) {
        for (const char *at = text; at; at = strchr(at, ';')) {
            at += *at == ';';
            if (span_starts_with(span_of_string(at), quantiles[figure]))
                set_from_text(reading, figure, at + strlen(quantiles[figure]));
        }
    }
}

static void read_instrument(struct counter_reader *reader, uint32_t id,
                            struct counter_reading *reading)
{
    struct payload *payload = &reader->payload;
    copy_texts(payload, payload->values,
               (const char *[]){"meterName", "instrumentName", "tags", "unit", ""}, reading);
    reading->instrument = payload_integer(payload, "instrumentId");
    reading->kind = id == COUNTER_PUBLISHED   ? COUNTER_RISING
                    : id == UP_DOWN_PUBLISHED ? COUNTER_UP_DOWN
                    : id == GAUGE_PUBLISHED   ? COUNTER_GAUGE
                                              : COUNTER_HISTOGRAM;
    set_from_text(reading, FIGURE_VALUE,
                  payload_text(payload, id == GAUGE_PUBLISHED ? "lastValue" : "value"));
    set_from_text(reading, FIGURE_INCREASE, payload_text(payload, "rate"));
    set_rate(reading, reader->seconds);
    if (id == HISTOGRAM_PUBLISHED)
        read_histogram(payload, reading);
}

/* If the process collects its meters late, the readings cover more than one interval. */
static double seconds_covered(const struct counter_reader *reader)
{
    const double ticks_a_second = 1e7;
    const struct payload_value *start = payload_member(reader->payload.values, "intervalStartTime");
    const struct payload_value *end = payload_member(reader->payload.values, "intervalEndTime");
    return start && end && start->form == PAYLOAD_FILE_TIME
               ? (double)(end->number - start->number) / ticks_a_second
               : 0;
}

/* The process formats the interval in its own culture, perhaps with a decimal comma. */
static char *shared_interval(struct payload *payload)
{
    char *text = xstrdup(payload_text(payload, "expectedRefreshInterval"));
    for (char *comma = text; (comma = strchr(comma, ','));)
        *comma = '.';
    return text;
}

static void warn_of_problem(struct counter_reader *reader, const struct trace_event *event)
{
    struct payload *payload = &reader->payload;
    uint32_t id = event->type->id;
    bool is_ours = id != SESSION_DIFFERS ||
                   strcmp(payload_text(payload, "clientId"), reader->choice->client) == 0;
    if (id > SESSION_DIFFERS || (reader->warned >> id & 1) || !is_ours)
        return;
    reader->warned |= 1U << id;
    char *interval = shared_interval(payload);
    if (id == SERIES_LIMIT_REACHED)
        say("process %u has more than %" PRIu64
            " combinations of tags, and the rest are left out. Raise --max-series.",
            event->pid, reader->choice->max_series);
    else if (id == HISTOGRAM_LIMIT_REACHED)
        say("process %u has more than %" PRIu64
            " histograms, and the rest are left out. Raise --max-histograms.",
            event->pid, reader->choice->max_histograms);
    else if (id == SESSION_NOT_SHARED)
        say("another tool has the meters of process %u to itself, so only EventCounters are shown. "
            "End that tool.",
            event->pid);
    else if (id == SESSION_DIFFERS)
        say("another tool reads the meters of process %u with other settings. To share them, give "
            "--interval %s --max-series %s --max-histograms %s.",
            event->pid, interval, payload_text(payload, "expectedMaxTimeSeries"),
            payload_text(payload, "expectedMaxHistograms"));
    else if (id == METRICS_ERROR || id == CALLBACK_ERROR)
        say("a meter of process %u failed, so readings may be missing: %.300s", event->pid,
            payload_text(payload, "errorMessage"));
    free(interval);
}

static bool read_meter(struct counter_reader *reader, const struct trace_event *event,
                       struct counter_reading *reading)
{
    uint32_t id = event->type->id;
    const struct payload_value *session = payload_member(reader->payload.values, "sessionId");
    if (session && strcmp(value_text(&reader->payload, session), METRICS_SESSION) != 0)
        return false;
    bool is_reading =
        (id >= COUNTER_PUBLISHED && id <= HISTOGRAM_PUBLISHED) || id == UP_DOWN_PUBLISHED;
    if (is_reading)
        read_instrument(reader, id, reading);
    else if (id == COLLECTION_START)
        reader->seconds = seconds_covered(reader);
    else
        warn_of_problem(reader, event);
    return is_reading;
}

bool counter_read(struct counter_reader *reader, const struct trace_event *event,
                  struct counter_reading *reading)
{
    bool is_of_meter = strcmp(event->type->provider->name, METRICS_PROVIDER) == 0;
    if (!is_of_meter && strcmp(event->type->name, "EventCounters") != 0)
        return false;
    *reading = (struct counter_reading){.pid = event->pid};
    payload_decode(&reader->payload, event);
    if ((is_of_meter ? read_meter(reader, event, reading)
                     : read_event_counter(reader, event, reading)) &&
        counter_choice_has(reader->choice, reading->texts[TEXT_PROVIDER], reading->texts[TEXT_NAME],
                           is_of_meter))
        return true;
    counter_reading_free(reading);
    return false;
}

void counter_reading_free(struct counter_reading *reading)
{
    for (size_t i = 0; i < COUNTER_TEXTS; i++)
        free(reading->texts[i]);
}
