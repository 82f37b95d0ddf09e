/* What a row of collector_table.h can say about a collector. A field that is left out is zero. */
#ifndef CORSCOPE_SHARED_FORMAT_COLLECTOR_DESCRIPTOR_H
#define CORSCOPE_SHARED_FORMAT_COLLECTOR_DESCRIPTOR_H

#include "shared/format/collector_table.h"

#include <stdbool.h>
#include <stdint.h>

enum unit { UNIT_NANOSECONDS, UNIT_COUNT, UNIT_BYTES };

/* The option --NAME, which sends the setting NAME=NUMBER to the agent. */
struct collector_option {
    const char *help;      /* NULL if the collector has no option */
    const char *value;     /* as the help shows it, such as [=HZ]; NULL if it takes none */
    uint64_t usual;        /* the setting when the option is given alone; zero stands for 1 */
    uint64_t highest;      /* if set, the option takes a number from 1 to this */
    const char *word;      /* if set, the option takes this word, or one of several with spaces */
    uint64_t word_setting; /* that the word stands for; if zero, the words count from 1 */
};

struct collector_view {
    const char *title;
    enum unit unit; /* of the stacks' weights, unless the user asks for counts */

    /*
     * The generic view reads the aggregates of this kind. It weighs them by their count if the unit
     * is UNIT_COUNT, and otherwise by their amount.
     */
    uint32_t kind;
    const char
        *subject; /* the heading over their subjects, such as "File"; NULL if they have none */

    bool is_state;        /* it shows one point in time, so it has no rate and no timeline */
    bool has_no_lines;    /* its frames never have source lines */
    bool has_exact_times; /* the agent records each event's time, and not sums over 0.1 s */
    bool is_from_trace;   /* it comes from EventPipe even when the agent is loaded */
};

/* The view's lane in the timeline of the HTML report. A view without a label has none. */
struct collector_lane {
    const char *label;
    const char *colour; /* a name from web/theme.css; NULL for "group" */
    const char *busy;   /* what a second of time in each second is called; NULL for "threads" */
};

/* The names of pprof's sample types. Those that are pushed match Pyroscope's .NET profiler. */
struct collector_pprof_names {
    const char *count;  /* NULL for the collector's name */
    const char *amount; /* NULL for the unit's name */
};

/*
 * How far equal runs of a program differ in this view, for `diff --fail-over`. A deviation is that
 * of the logarithm of the ratio between two runs. The slowdown is how many times as long a run took
 * because of other programs. A row that sets nothing gets the usual model for its unit.
 */
struct noise_model {
    double speed;         /* the deviation that all methods share */
    double own;           /* the deviation of each method by itself */
    double own_by_load;   /* is added to `own`, times the logarithm of the slowdown */
    double load_power;    /* a weight grows with this power of the slowdown */
    double least;         /* the growth that any method may have, in the view's unit */
    double least_by_load; /* `least` grows with this power of the slowdown */
    double least_share;   /* the growth that any method may have, as a share of the total */
    bool goes_by_shares;  /* the rest of the program shows how fast the machine was */
    bool is_exact;        /* equal runs do not differ at all */
};

struct collector_descriptor {
    const char *name;
    struct collector_option option;
    const struct collector_descriptor *builds_on; /* its option turns that collector on too */
    struct collector_view view;
    struct collector_lane lane;
    struct collector_pprof_names pprof;
    const char *pyroscope; /* the profile's name on the server; NULL if it is not pushed */
    struct noise_model noise;
};

/* For the argument of EACH_COLLECTOR or EACH_DESCRIPTOR that is not wanted. */
#define SKIP_ROW(...)

#define DESCRIPTOR_INDEX(id, ...) DESCRIPTOR_INDEX_##id,
enum { EACH_DESCRIPTOR(DESCRIPTOR_INDEX, SKIP_ROW) DESCRIPTOR_COUNT };
#undef DESCRIPTOR_INDEX

#define DECLARE_KIND(constant, number) enum { constant = (number) };
EACH_DESCRIPTOR(SKIP_ROW, DECLARE_KIND)
#undef DECLARE_KIND

extern const struct collector_descriptor collector_descriptors[DESCRIPTOR_COUNT];

#define DESCRIPTOR_OF(id) (&collector_descriptors[DESCRIPTOR_INDEX_##id])

struct descriptor_list {
    const struct collector_descriptor *all[DESCRIPTOR_COUNT];
};

/* Every descriptor: first those named in `order`, which has spaces between names, then the rest. */
struct descriptor_list descriptors_in_order(const char *order);

#endif
