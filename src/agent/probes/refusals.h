/* The chosen methods that get no probe, and why. Any thread may add one, where it may block. */
#ifndef CORSCOPE_AGENT_PROBES_REFUSALS_H
#define CORSCOPE_AGENT_PROBES_REFUSALS_H

#include "agent/core/modules.h"

/* Only a method's first counts. */
void refusals_add(const struct module *module, mdMethodDef method, const char *reason);
bool refusals_have(const struct module *module, mdMethodDef method);
size_t refusals_count(void);

/* The rest is for the agent's thread. The first few are written as notes, and the others counted.
 */
void refusals_write(bool for_the_last_time);
void refusals_clear(void);

#endif
