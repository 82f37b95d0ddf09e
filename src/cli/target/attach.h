#ifndef CORSCOPE_CLI_TARGET_ATTACH_H
#define CORSCOPE_CLI_TARGET_ATTACH_H

#include "cli/target/attach_error.h"

/*
 * Returns the only .NET process of that name. If there is none or several, it tells the user and
 * returns zero.
 */
pid_t attach_find_by_name(const char *name);

/*
 * Calls `reach` if `examine` finds no error. After a transient error it tries again, for as long as
 * the process may still be starting.
 */
struct attach_error
attach_by(pid_t pid, struct attach_error (*examine)(const struct process *process),
          struct attach_error (*reach)(const struct diagnostics *diagnostics, void *context),
          void *context);

/* Connects to the process's agent, first loading this build's if needed. Sends the settings. */
struct attach_error attach_agent(pid_t pid, const char *settings, int *fd);

#endif
