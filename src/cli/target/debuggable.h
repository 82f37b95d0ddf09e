/* Whether a process can be debugged from here, and where its runtime is. */
#ifndef CORSCOPE_CLI_TARGET_DEBUGGABLE_H
#define CORSCOPE_CLI_TARGET_DEBUGGABLE_H

#include "cli/target/attach_error.h"

struct runtime_place {
    char *library;  /* the path of its libmscordbi.so */
    uintptr_t base; /* of its libcoreclr.so */
};

/*
 * Checks all that can be known without touching the process. For a launched command, call it once
 * its runtime waits for the debugger.
 */
struct attach_error debuggable_locate(const struct process *process, struct runtime_place *place);

/* Their paths are the result and "-in" or "-out". Free it either way. */
struct attach_error debuggable_find_pipes(const struct process *process, char **pipes);

/* Keeps other corscopes off the process for as long as we live, and finds any other debugger. */
struct attach_error debuggable_claim(const struct process *process);

/* Whether it has a debugger now. It claims nothing. */
struct attach_error debuggable_check_free(pid_t pid);

/* From now until we end, other corscopes wait for their claim and are not refused. */
void debuggable_mark_leaving(pid_t pid);

#endif
