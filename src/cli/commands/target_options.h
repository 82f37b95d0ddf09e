/*
 * The options that choose the target, which are -p PID, --name NAME and -- COMMAND, and also -d
 * TIME.
 */
#ifndef CORSCOPE_CLI_COMMANDS_TARGET_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_TARGET_OPTIONS_H

#include "cli/commands/options.h"
#include "cli/target/target.h"

enum { OPTION_NAME = 1000 };

#define TARGET_OPTIONS                                                                     \
    {'p', "pid", "PID", .help = "attach to a running process (see `corscope ps`)"},        \
        {OPTION_NAME, "name", "NAME", .help = "attach to the one that runs this program"}, \
    {                                                                                      \
        'p', "process-id", "PID", .help = NULL                                             \
    }

/*
 * Handles -p, --name and stray arguments. Returns false for any other option, and after printing an
 * error for bad input.
 */
bool target_take_option(struct target_choice *choice, const char *verb, int option);

/* Takes what follows `--`, and checks that there is exactly one target. */
bool target_take_rest(struct target_choice *choice, int argc, char **argv);

bool take_duration(uint64_t *duration);

#endif
