/* The options that choose what to collect. Each function prints an error for bad input. */
#ifndef CORSCOPE_CLI_COMMANDS_COLLECTOR_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_COLLECTOR_OPTIONS_H

#include "cli/commands/options.h"
#include "shared/base/buffer.h"
#include "shared/format/collector_descriptor.h"

/* The id of a collector's option is this plus the index of its descriptor. */
enum { OPTION_FIRST_COLLECTOR = 512, OPTION_KERNEL = OPTION_FIRST_COLLECTOR + DESCRIPTOR_COUNT };

/* Marks the place of the collectors' options in a verb's list. */
#define COLLECTOR_OPTIONS                            \
    {                                                \
        OPTION_FIRST_COLLECTOR, .name = "collectors" \
    }

/* All zeros is the default. The owner frees the patterns. */
struct collector_choice {
    uint64_t values[DESCRIPTOR_COUNT]; /* each collector's setting, or zero if it is off */
    struct buffer patterns;            /* of --calls */
    bool has_kernel_frames;
};

static inline bool option_is_collector(int option)
{
    return option >= OPTION_FIRST_COLLECTOR && option <= OPTION_KERNEL;
}

/*
 * Copies a verb's options, with those of the collectors in place of COLLECTOR_OPTIONS. `all` must
 * have room for DESCRIPTOR_COUNT more than `own` has.
 */
void collectors_expand_options(const struct option_spec *own, struct option_spec *all);

bool collectors_take_option(struct collector_choice *choice, int option);

/* Refuses options that do not go together, and when attaching those that need a launch. */
bool collectors_check(const struct collector_choice *choice, bool attaching);

/* Returns the agent's settings. The caller frees them. */
char *collectors_settings(const struct collector_choice *choice);

#endif
