/* The process that port.h describes. */
#ifndef CORSCOPE_CLI_TARGET_PORT_KEEPER_H
#define CORSCOPE_CLI_TARGET_PORT_KEEPER_H

#include "shared/base/idmap.h"

#include <sys/types.h>

#define PORTS_VARIABLE "DOTNET_DiagnosticPorts"

/* A port lies in a folder of its own. */
#define PORT_FILE "/port"

/* Begins when the other end of the pipe `alarm` is closed. */
_Noreturn void port_keep(const char *path, int listener, int alarm);

/*
 * The processes that have this port in their environment, as an stb_ds array. `strangers` counts
 * how often in a row each other process was found without it, and saves reading those again. One
 * reading is not enough: a new process has its parent's environment until it calls exec.
 */
pid_t *port_list_users(const char *path, struct idmap *strangers);

void port_remove(const char *path);

#endif
