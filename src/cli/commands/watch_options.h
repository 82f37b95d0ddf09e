#ifndef CORSCOPE_CLI_COMMANDS_WATCH_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_WATCH_OPTIONS_H

#include "cli/commands/target_options.h"
#include "shared/format/watch_protocol.h"

struct watch_options {
    struct target_choice choice;
    struct watch_request request;
    const char *typed;
    char *file; /* free it */
    uint64_t count;
    uint64_t duration;
    bool json;
};

/* False, having said why or printed the help, if the verb should end with *status. */
bool watch_options_read(struct watch_options *options, int argc, char **argv, int *status);

#endif
