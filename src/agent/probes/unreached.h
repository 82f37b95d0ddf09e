/*
 * The probed methods of which some calls may go unseen after attaching. The runtime recompiles the
 * methods that had inlined one, but not dynamic or collectible methods, and a call that is under
 * way keeps its old code. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_PROBES_UNREACHED_H
#define CORSCOPE_AGENT_PROBES_UNREACHED_H

#include "agent/core/client.h"
#include "agent/core/modules.h"

/* What a collector must ask the runtime for. */
#define UNREACHED_EVENTS COR_PRF_ENABLE_STACK_SNAPSHOT

struct probed_method {
    const struct module *module;
    mdMethodDef method;
    bool is_line; /* then the call that is running the line's loop counts too */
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

/* Sets `unreached` in each, once the probes have been asked for, and writes notes. */
void unreached_find(struct client *client, struct probed_method *methods, size_t count);

#endif
