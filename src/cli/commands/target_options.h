/* TARGET on a command line: -p PID, --name NAME, or -- COMMAND. And -d TIME. */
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

/* Takes -p, --name, or a stray argument. False, after saying why, for bad input or other options.
 */
bool target_take_option(struct target_choice *choice, const char *verb, int option);

/* Takes what follows `--`, and checks that there is exactly one target. */
bool target_take_rest(struct target_choice *choice, int argc, char **argv);

bool take_duration(uint64_t *duration);

#endif
