/* Records a command, and every .NET process that it starts, from launch to exit. */
#ifndef CORSCOPE_TARGET_LAUNCH_H
#define CORSCOPE_TARGET_LAUNCH_H

#include "recording/writer.h"

struct launch {
    char *const *command;
    uint64_t cpu_hz;
    uint64_t duration; /* zero for no limit */

    /* Called once the recording is over. If `command_running`, the command is waited for next. */
    void (*on_recorded)(void *context, bool command_running);
    void *context;
};

/* Returns the command's exit status, or -1 after saying why it could not be run. */
int launch_and_record(const struct launch *launch, struct writer *writer);

#endif
