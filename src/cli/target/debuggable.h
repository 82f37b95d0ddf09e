/* Whether a process can be debugged from here, and where its runtime is. */
#ifndef CORSCOPE_CLI_TARGET_DEBUGGABLE_H
#define CORSCOPE_CLI_TARGET_DEBUGGABLE_H

#include "cli/target/attach_error.h"

struct runtime_place {
    char *library;  /* the path of its libmscordbi.so */
    uintptr_t base; /* of its libcoreclr.so */
};

/*
 * Makes every check that does not disturb the process. For a launched command, call it once the
 * runtime is waiting for the debugger.
 */
struct attach_error debuggable_locate(const struct process *process, struct runtime_place *place);

/*
 * Finds the debugger's two pipes. Their paths are `*pipes` followed by "-in" and "-out". Free
 * `*pipes` even on failure.
 */
struct attach_error debuggable_find_pipes(const struct process *process, char **pipes);

/*
 * Stops other corscope commands from debugging the process until we exit. Fails if any other
 * debugger is attached.
 */
struct attach_error debuggable_claim(const struct process *process);

/* Fails if a debugger is attached now. It takes no lock. */
struct attach_error debuggable_check_free(pid_t pid);

/* From now until we exit, debuggable_claim() in other commands waits for us instead of failing. */
void debuggable_mark_detaching(pid_t pid);

#endif
