/*
 * A descendant in a sandbox or a chroot has our port in its environment, but may not see it, and
 * would wait for ever. So the port is made again, at the same path in that process's own view.
 */
#ifndef CORSCOPE_CLI_TARGET_PORT_COPIES_H
#define CORSCOPE_CLI_TARGET_PORT_COPIES_H

#include "shared/base/idmap.h"

#include <sys/types.h>

enum { PORT_COPIES_INTERVAL_MS = 1000 };

/* The caller sets the first, and zeros the rest. */
struct port_copies {
    const char *path;
    struct port_copy *made;
    struct idmap given_up; /* by pid */
    struct idmap strangers;
    unsigned looks;
    uint64_t next_look;
};

/*
 * Looks for such processes, if it is time to. `found` gets a new listener, which stays ours to
 * close, or else a negative errno.
 */
void port_copies_make(struct port_copies *copies,
                      void (*found)(void *context, pid_t pid, int listener), void *context);

void port_copies_remove(struct port_copies *copies);

#endif
