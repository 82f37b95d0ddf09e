/* The methods that --calls traces, and the numbers that stand for their names in the call trees. */
#ifndef CORSCOPE_AGENT_PROBES_TRACED_METHODS_H
#define CORSCOPE_AGENT_PROBES_TRACED_METHODS_H

#include "agent/core/modules.h"

void traced_start(uint32_t generation);
void traced_stop(void);

/* The cookie of call_tree.h, or zero. Any thread may ask, where it may block. */
uint64_t traced_cookie(const struct module *module, mdMethodDef method);

void traced_add_name(uint32_t name, struct buffer *out);

#endif
