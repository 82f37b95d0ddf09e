/* The loops of a method that a call of it can still run. */
#ifndef CORSCOPE_AGENT_PROBES_LOOPS_H
#define CORSCOPE_AGENT_PROBES_LOOPS_H

#include "shared/image/il.h"

/* For a call that is at this offset. */
void loops_ahead(const struct il_method *method, uint32_t offset, struct buffer *loops);

bool loops_hold(const struct buffer *loops, uint32_t offset);

#endif
