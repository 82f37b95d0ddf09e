/*
 * Lists the corscope commands that are working on a process. The process's agents report their own
 * clients, even those in other containers. A command that only traces or debugs has no agent, so we
 * find it by the lock that it holds (process_lock.h).
 */
#ifndef CORSCOPE_CLI_TARGET_CLIENTS_H
#define CORSCOPE_CLI_TARGET_CLIENTS_H

#include "cli/target/diagnostics.h"
#include "shared/format/agent_protocol.h"

/* The bits of `uses`. Below these, there is one bit for the agent of each `enum agent_role`. */
enum { USES_TRACE = 1 << ROLE_COUNT, USES_DEBUGGER = USES_TRACE << 1, USES_ANYTHING = -1 };

struct attached_client {
    pid_t pid; /* as it sees itself; zero for a recording that `corscope env` has set up */
    char *user;
    char *command;
    int uses;
};

/* Returns the settings that identify us to an agent. They go before all others. Free them. */
char *clients_own_settings(void);

/* Makes other commands list us as tracing the process, until we exit. */
void clients_mark_tracing(pid_t pid);

/* Each returns an stb_ds array. */
struct attached_client *clients_list(const struct diagnostics *diagnostics);
struct attached_client *clients_list_by_pid(pid_t pid);
void clients_free(struct attached_client *clients);

size_t clients_count(const struct attached_client *clients, int uses);

/* Returns a text such as "ann, pid 12: corscope top -p 7". Free it. */
char *client_text(const struct attached_client *client);

/* Joins the texts of the clients that have any bit of `uses`, with semicolons. Free the result. */
char *clients_text(const struct attached_client *clients, int uses);

/* Returns clients_text() for a process's current clients, or NULL if none matches. */
char *clients_name_those_using(pid_t pid, int uses);

#endif
