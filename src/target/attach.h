#ifndef CORSCOPE_TARGET_ATTACH_H
#define CORSCOPE_TARGET_ATTACH_H

#include <sys/types.h>

/* The one .NET process of that name, or zero after saying why there is none. */
pid_t attach_find_by_name(const char *name);

/*
 * Connects to the process's agent, loading one if it has none of this build, and sends the
 * settings. Returns the socket, or -1 after saying why not.
 */
int attach_to(pid_t pid, const char *settings);

#endif
