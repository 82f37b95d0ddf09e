/* A running process's diagnostics socket. */
#ifndef CORSCOPE_CLI_TARGET_DIAGNOSTICS_H
#define CORSCOPE_CLI_TARGET_DIAGNOSTICS_H

#include "cli/target/ipc.h"
#include "cli/target/process.h"

#include <sys/socket.h>
#include <sys/un.h>

/* The location of a process's socket, whether or not the socket exists. */
struct diagnostics {
    const struct process *process;
    char *folder_path; /* as the process sees it, with the final slash */
    int folder;        /* -1 if it cannot be opened */
    char *name;
    bool path_too_long;
};

void diagnostics_locate(struct diagnostics *diagnostics, const struct process *process);
void diagnostics_close(struct diagnostics *diagnostics);

/*
 * The functions below return a negative errno on failure: ECONNREFUSED if nobody listens,
 * EADDRINUSE if another process does, and ETIMEDOUT if the process does not answer.
 */
int connect_to_process(pid_t pid, const struct sockaddr_un *address, socklen_t size);

/* Returns the connection, without waiting for the reply. */
int diagnostics_send(const struct diagnostics *diagnostics, enum ipc_command command,
                     struct span payload);

/*
 * Waits for the reply, and returns the connection. `reply` points into `input`, which may also hold
 * bytes that followed the reply.
 */
int diagnostics_ask(const struct diagnostics *diagnostics, enum ipc_command command,
                    struct span payload, unsigned timeout_ms, struct buffer *input,
                    struct ipc_reply *reply);

int diagnostics_runtime_version(const struct diagnostics *diagnostics, unsigned timeout_ms,
                                char **version);
int diagnostics_attach_profiler(const struct diagnostics *diagnostics, const GUID *class_id,
                                const char *path, struct span client_data, HRESULT *result);

#endif
