/* Converts the events of EventCounters and of meters to one common form of reading. */
#ifndef CORSCOPE_CLI_EVENTPIPE_COUNTER_READINGS_H
#define CORSCOPE_CLI_EVENTPIPE_COUNTER_READINGS_H

#include "cli/eventpipe/counter_choice.h"
#include "cli/eventpipe/payload.h"

enum counter_kind { COUNTER_GAUGE, COUNTER_RISING, COUNTER_UP_DOWN, COUNTER_HISTOGRAM };

/* docs/counters.md says what each means. */
enum counter_figure {
    FIGURE_VALUE,
    FIGURE_INCREASE,
    FIGURE_RATE,
    FIGURE_COUNT,
    FIGURE_MIN,
    FIGURE_MAX,
    FIGURE_SUM,
    FIGURE_P50,
    FIGURE_P95,
    FIGURE_P99,
    FIGURES,
};

enum counter_text {
    TEXT_PROVIDER,
    TEXT_NAME,
    TEXT_TAGS,
    TEXT_UNIT,
    TEXT_DESCRIPTION,
    COUNTER_TEXTS
};

struct counter_reading {
    uint32_t pid;
    uint64_t instrument; /* distinguishes instruments of one name, if the runtime gives an id */
    enum counter_kind kind;
    char *texts[COUNTER_TEXTS];
    double figures[FIGURES];
    unsigned known; /* a bit for each figure */
};

/* Reads the counters of one process. The caller sets `choice`, and zeros the rest. */
struct counter_reader {
    struct counter_choice *choice;
    struct payload payload;
    double seconds; /* the interval that the meters' latest readings cover */
    bool has_had_cpu_usage;
    uint32_t warned; /* a bit for each event id */
};

/*
 * Returns true for a reading that the user chose, which the caller must then free. If the event
 * reports a problem with the meters, this prints a warning.
 */
bool counter_read(struct counter_reader *reader, const struct trace_event *event,
                  struct counter_reading *reading);
void counter_reading_free(struct counter_reading *reading);

static inline bool reading_has(const struct counter_reading *reading, enum counter_figure figure)
{
    return reading->known >> figure & 1;
}

#endif
