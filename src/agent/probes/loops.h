/* Finds the loops in a method's IL that a running call can still reach. */
#ifndef CORSCOPE_AGENT_PROBES_LOOPS_H
#define CORSCOPE_AGENT_PROBES_LOOPS_H

#include "shared/image/il.h"

/* Adds the loops that can be reached from this IL offset. */
void loops_ahead(const struct il_method *method, uint32_t offset, struct buffer *loops);

bool loops_hold(const struct buffer *loops, uint32_t offset);

#endif
