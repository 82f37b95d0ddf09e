#ifndef CORSCOPE_CLI_COMMANDS_COUNTER_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_COUNTER_OPTIONS_H

#include "cli/commands/target_options.h"
#include "cli/eventpipe/counter_choice.h"

enum counter_format { COUNTERS_AS_TABLE, COUNTERS_AS_CSV, COUNTERS_AS_JSON };

struct counter_options {
    struct target_choice target;
    struct counter_choice counters;
    enum counter_format format;
    uint64_t duration;
    uint64_t count;
};

/*
 * Returns false, and sets the exit status, if the verb should end. The caller frees the counters in
 * both cases.
 */
bool counter_options_read(struct counter_options *options, int argc, char **argv, int *status);

#endif
