#ifndef CORSCOPE_CLI_COMMANDS_WATCH_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_WATCH_OPTIONS_H

#include "cli/commands/target_options.h"
#include "shared/format/watch_protocol.h"

struct watch_options {
    struct target_choice choice;
    struct watch_request request;
    const char *typed;
    char *file; /* the caller frees it */
    uint64_t count;
    uint64_t duration;
    bool json;
    bool is_physical;
};

/* Returns false if the verb should end with *status. It has then printed an error or the help. */
bool watch_options_read(struct watch_options *options, int argc, char **argv, int *status);

#endif
