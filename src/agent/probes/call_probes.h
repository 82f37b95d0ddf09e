/* Traces a running process's chosen methods with probes in their IL. */
#ifndef CORSCOPE_AGENT_PROBES_CALL_PROBES_H
#define CORSCOPE_AGENT_PROBES_CALL_PROBES_H

#include "agent/probes/rejit.h"

/* Agent's thread only. Returns NULL, or why it cannot. Adds the numbers of
 * the names whose calls may not all be seen, as uint32_t. */
const char *call_probes_start(struct buffer *lower_bounds);

#endif
