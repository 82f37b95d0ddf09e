/*
 * The corscope commands that are working on a process. Its agents list their own clients, wherever
 * those run. A command that only traces or debugs has no agent, and is found by a lock that it
 * holds on the process's entry in /proc.
 */
#ifndef CORSCOPE_CLI_TARGET_CLIENTS_H
#define CORSCOPE_CLI_TARGET_CLIENTS_H

#include "cli/target/diagnostics.h"
#include "shared/format/agent_protocol.h"

/* What a client uses. Those of an agent are a bit for each `enum agent_role`. */
enum { USES_TRACE = 1 << ROLE_COUNT, USES_DEBUGGER = USES_TRACE << 1, USES_ANYTHING = -1 };

struct attached_client {
    pid_t pid; /* as it sees itself; zero for a recording that `corscope env` has set up */
    char *user;
    char *command;
    int uses;
};

/* What tells an agent who we are, to go before the other settings. Free it. */
char *clients_own_settings(void);

/* Shows us as one that traces the process, until we exit. */
void clients_mark_tracing(pid_t pid);

/* An stb_ds array. */
struct attached_client *clients_list(const struct diagnostics *diagnostics);
void clients_free(struct attached_client *clients);

size_t clients_count(const struct attached_client *clients, int uses);

/* Such as "ann, pid 12: corscope top -p 7". Free it. */
char *client_text(const struct attached_client *client);

/* The texts of those that use one of these, with semicolons between them. Free it. */
char *clients_text(const struct attached_client *clients, int uses);

/* Lists them and gives the same. NULL if there is none. */
char *clients_name_those_using(pid_t pid, int uses);

#endif
