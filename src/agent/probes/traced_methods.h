/* The methods that one client traces with --calls, and the numbers of their names in call trees. */
#ifndef CORSCOPE_AGENT_PROBES_TRACED_METHODS_H
#define CORSCOPE_AGENT_PROBES_TRACED_METHODS_H

#include "agent/probes/method_filter.h"

struct traced_methods {
    uint32_t generation; /* of the client's call trees */
    struct method_filter filter;
    struct refusals refusals;
    struct idmap numbers; /* by the hash of a name */
    struct buffer names;
    struct buffer name_starts;
    struct idmap async_numbers; /* by method_key() */
    atomic_bool has_async_methods;
};

/* Fills in a zeroed struct, which the caller frees also after a failure. */
bool traced_methods_start(struct traced_methods *traced, struct span patterns, uint32_t generation);
void traced_methods_free(struct traced_methods *traced);

/* Returns the method's call_cookie(), or zero. Any thread that may block can call it. */
uint64_t traced_methods_cookie(struct traced_methods *traced, const struct module *module,
                               mdMethodDef method);

/* Call it for each method that gets a probe or a hook, with its cookie. */
void traced_methods_confirm(struct traced_methods *traced, const struct module *module,
                            mdMethodDef method, uint64_t cookie);

/*
 * Returns the number of a confirmed MoveNext or runtime-async method, or zero. Waits only briefly.
 */
uint32_t traced_methods_awaiting_name(const struct traced_methods *traced,
                                      const struct module *module, mdMethodDef method);

void traced_methods_add_name(const struct traced_methods *traced, uint32_t name,
                             struct buffer *out);

#endif
