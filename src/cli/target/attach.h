#ifndef CORSCOPE_CLI_TARGET_ATTACH_H
#define CORSCOPE_CLI_TARGET_ATTACH_H

#include "cli/target/attach_error.h"

/* The one .NET process of that name, or zero after saying why there is none. */
pid_t attach_find_by_name(const char *name);

/* Calls `reach` if `examine` finds no obstacle, and tries again while the process is still
 * starting. */
struct obstacle attach_by(pid_t pid, struct obstacle (*examine)(const struct process *process),
                          struct obstacle (*reach)(const struct diagnostics *diagnostics,
                                                   void *context),
                          void *context);

/* Connects to the process's agent, loading one if it has none of this build, and sends the
 * settings. */
struct obstacle attach_agent(pid_t pid, const char *settings, int *fd);

#endif
