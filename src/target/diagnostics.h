/* A client of the runtime's diagnostics IPC protocol (ipc-protocol.md in dotnet/diagnostics). */
#ifndef CORSCOPE_TARGET_DIAGNOSTICS_H
#define CORSCOPE_TARGET_DIAGNOSTICS_H

#include "target/process.h"

#include <corscope/com.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Where a process's socket is, or would be. */
struct diagnostics {
    const struct process *process;
    char *folder_path; /* in the process's view, with the final slash */
    int folder;        /* -1 if it cannot be opened */
    char *name;
    bool path_too_long;
};

void diagnostics_locate(struct diagnostics *diagnostics, const struct process *process);
void diagnostics_close(struct diagnostics *diagnostics);

/*
 * These return a negative errno on failure: ECONNREFUSED if no one listens, EADDRINUSE if another
 * process does, ETIMEDOUT if it does not answer.
 */
int connect_to_process(pid_t pid, const struct sockaddr_un *address, socklen_t size);
int diagnostics_runtime_version(const struct diagnostics *diagnostics, unsigned timeout_ms,
                                char **version);
int diagnostics_attach_profiler(const struct diagnostics *diagnostics, const GUID *class_id,
                                const char *path, struct span client_data, HRESULT *result);

#endif
