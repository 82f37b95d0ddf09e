/*
 * Finds the probed methods whose counts are only lower bounds after an attach. The runtime
 * recompiles the methods that had inlined a probed one, unless they are dynamic or collectible. A
 * call that is under way also keeps its old code. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_PROBES_UNREACHED_H
#define CORSCOPE_AGENT_PROBES_UNREACHED_H

#include "agent/core/client.h"
#include "agent/core/modules.h"

/* The event mask that a collector needs in order to use this. */
#define UNREACHED_EVENTS COR_PRF_ENABLE_STACK_SNAPSHOT

struct probed_method {
    const struct module *module;
    mdMethodDef method;
    bool is_line; /* then a call that is already running the line's loop is missed too */
    uint32_t il_offset;
    enum unreached {
        UNREACHED_NONE,
        UNREACHED_IN_DYNAMIC_METHOD,
        UNREACHED_IN_COLLECTIBLE_CODE,
        UNREACHED_IN_RUNNING_METHOD,
        UNREACHED_IS_RUNNING,
        UNREACHED_PERHAPS, /* it can be inlined, and the search failed */
    } unreached;
};

/* Sets `unreached` in each, and writes notes for the client. Call it after the ReJIT request. */
void unreached_find(struct client *client, struct probed_method *methods, size_t count);

#endif
