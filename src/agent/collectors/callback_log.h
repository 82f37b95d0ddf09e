/* Counts every callback of the chosen families, and logs as many as a bounded rate allows. */
#ifndef CORSCOPE_AGENT_COLLECTORS_CALLBACK_LOG_H
#define CORSCOPE_AGENT_COLLECTORS_CALLBACK_LOG_H

#include "agent/core/client.h"
#include "agent/core/clr.h"
#include "shared/format/callbacks.h"

#include <stdatomic.h>
#include <sys/types.h>

/* Puts the log in front of every slot. */
void callback_log_wrap(ICorProfilerCallbackVtbl *vtbl);

/* For what loads or unloads the agent, which falls outside any session. It is logged by the next.
 */
void callback_log_remember(size_t slot);
void callback_log_write_remembered(struct client *client);
void callback_log_forget(void);

extern atomic_bool callback_is_wanted[CALLBACK_SLOTS];

struct logged_callback {
    uint64_t time;
    pid_t thread;
    uint32_t slot;
    uint64_t arguments[MAX_CALLBACK_ARGUMENTS]; /* names as symbols, and threads as their tids */
};

/* Counts it and fills in all but the arguments. Returns whether to log it. Neither waits. */
bool callback_log_count(size_t slot, struct logged_callback *entry);
void callback_log_add(const struct logged_callback *entry);

/* How many more of each may be logged, and how the agent's thread reads an entry. */
extern _Atomic int64_t callback_allowances[CALLBACK_SLOTS];
extern void (*callback_log_reader)(const void *entry);

#endif
