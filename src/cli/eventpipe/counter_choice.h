/* Selects EventCounters and System.Diagnostics.Metrics, and builds the providers for them. */
#ifndef CORSCOPE_CLI_EVENTPIPE_COUNTER_CHOICE_H
#define CORSCOPE_CLI_EVENTPIPE_COUNTER_CHOICE_H

#include "cli/eventpipe/providers.h"

#define METRICS_PROVIDER "System.Diagnostics.Metrics"
#define METRICS_SESSION "SHARED"

/* An EventSource or a meter. */
struct counter_source {
    char *name;
    char **counters; /* patterns; NULL for all */
    bool only_event_counters;
    bool was_heard;
};

/* All zeros is an empty one. */
struct counter_choice {
    struct counter_source *sources;
    uint64_t interval;
    uint64_t max_series;
    uint64_t max_histograms;
    char client[17];
};

/* Adds the sources in `list`: NAME[[COUNTER,...]],... Returns an error message, or NULL. */
char *counter_choice_parse(struct counter_choice *choice, const char *list);
struct provider *counter_choice_providers(struct counter_choice *choice);

/* Whether the user chose this counter. If so, it also sets the source's `was_heard`. */
bool counter_choice_has(struct counter_choice *choice, const char *source, const char *counter,
                        bool is_of_meter);
void counter_choice_free(struct counter_choice *choice);

#endif
