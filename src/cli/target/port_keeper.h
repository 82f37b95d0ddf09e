/* The keeper process, which takes over a diagnostic port that we have closed. See port.h. */
#ifndef CORSCOPE_CLI_TARGET_PORT_KEEPER_H
#define CORSCOPE_CLI_TARGET_PORT_KEEPER_H

#include "shared/base/idmap.h"

#include <sys/types.h>

#define PORTS_VARIABLE "DOTNET_DiagnosticPorts"

/* The name of a port's socket, in a folder that holds nothing else. */
#define PORT_FILE "/port"

/* Runs the keeper. It starts to serve the port when the other end of `wake_pipe` is closed. */
_Noreturn void port_keep(const char *path, int listener, int wake_pipe);

/*
 * Returns the processes that have this port in their environment, as an stb_ds array. `miss_counts`
 * records how many scans in a row found each other process without the port, so that later scans
 * can skip it. One miss is not enough, since a new process has its parent's environment until it
 * calls exec.
 */
pid_t *port_list_users(const char *path, struct idmap *miss_counts);

void port_remove(const char *path);

#endif
