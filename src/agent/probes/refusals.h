/* The methods that a client selected but that cannot be probed, with the reasons. */
#ifndef CORSCOPE_AGENT_PROBES_REFUSALS_H
#define CORSCOPE_AGENT_PROBES_REFUSALS_H

#include "agent/core/client.h"
#include "agent/core/modules.h"

/* All zeros is an empty set. */
struct refusals {
    struct idmap methods;
    struct buffer notes;
    struct buffer last_note;
};

/* Any thread that may block can call these three. A method keeps the first reason given for it. */
void refusals_add(struct refusals *refusals, const struct module *module, mdMethodDef method,
                  const char *reason);
bool refusals_have(const struct refusals *refusals, const struct module *module,
                   mdMethodDef method);
size_t refusals_count(const struct refusals *refusals);

/* Writes a note for each of the first few. The last call adds how many more there were. */
void refusals_write(struct refusals *refusals, struct client *client, bool is_last_call);
void refusals_free(struct refusals *refusals);

#endif
