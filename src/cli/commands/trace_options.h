/*
 * The options of `events` and `record` that choose events. Each function prints an error for bad
 * input.
 */
#ifndef CORSCOPE_CLI_COMMANDS_TRACE_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_TRACE_OPTIONS_H

#include "cli/commands/options.h"
#include "cli/target/trace_plan.h"

enum { OPTION_PROVIDERS = 768, OPTION_BUFFER_SIZE, OPTION_NO_ACTIVITIES, OPTION_AFTER_TRACE };

#define TRACE_OPTIONS                                                                             \
    {OPTION_PROVIDERS, "providers", "SPEC",                                                       \
     .help = "events to take: NAME[:KEYWORDS[:LEVEL[:KEY=VALUE;...]]],... such as My-Source, or " \
             "clr:gc+exception for the runtime's"},                                               \
        {OPTION_BUFFER_SIZE, "buffer-size", "MB",                                                 \
         .help = "the most that the process holds of events not yet read (64)"},                  \
        {OPTION_NO_ACTIVITIES, "no-activities", NULL,                                             \
         .help = "pair Start and Stop by thread, which is cheaper than by id"},                   \
    {                                                                                             \
        OPTION_BUFFER_SIZE, "buffersize", "MB", .help = NULL                                      \
    }

/* All zeros is the default. The owner frees the providers. */
struct trace_choice {
    struct provider *providers;
    uint32_t buffer_mb;
    bool without_activities;
};

static inline bool option_is_of_trace(int option)
{
    return option >= OPTION_PROVIDERS && option < OPTION_AFTER_TRACE;
}

bool trace_take_option(struct trace_choice *choice, int option);

/*
 * Returns a plan for the chosen events, plus those that activities and stacks need. The caller sets
 * its callbacks, and frees its providers.
 */
struct trace_plan trace_plan_for(const struct trace_choice *choice, bool with_stacks);

/* Whether the providers fit in one request to the runtime. If not, it prints an error. */
bool trace_check_size(const struct provider *providers, const char *option);

#endif
