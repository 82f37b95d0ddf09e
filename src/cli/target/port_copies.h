/*
 * A descendant in a sandbox or a chroot has our port in its environment, but may be unable to see
 * the socket, and would then wait for ever. So we create another socket at the same path under that
 * process's root folder.
 */
#ifndef CORSCOPE_CLI_TARGET_PORT_COPIES_H
#define CORSCOPE_CLI_TARGET_PORT_COPIES_H

#include "shared/base/idmap.h"

#include <sys/types.h>

enum { PORT_COPIES_INTERVAL_MS = 1000 };

/* The caller sets `path`, and zeros the rest. */
struct port_copies {
    const char *path;
    struct port_copy *made;
    struct idmap failed; /* by pid */
    struct idmap miss_counts;
    unsigned scans;
    uint64_t next_scan;
};

/*
 * Scans for such processes, at most once in each interval. It calls `found` with each new listener,
 * or with a negative errno if it could not create one. The caller must not close the listeners.
 */
void port_copies_make(struct port_copies *copies,
                      void (*found)(void *context, pid_t pid, int listener), void *context);

void port_copies_remove(struct port_copies *copies);

#endif
