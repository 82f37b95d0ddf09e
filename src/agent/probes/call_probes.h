/* Traces the selected methods of a running process with probes in their IL. */
#ifndef CORSCOPE_AGENT_PROBES_CALL_PROBES_H
#define CORSCOPE_AGENT_PROBES_CALL_PROBES_H

#include "agent/probes/rejit.h"
#include "agent/probes/traced_methods.h"

/*
 * Fills in the prober and starts it; rejit_stop() ends it. Returns NULL, or why no probe is in.
 * Adds to `lower_bounds`, as uint32_t, the numbers of the names whose calls may not all be seen.
 * Agent's thread only.
 */
const char *call_probes_start(struct prober *prober, struct traced_methods *traced,
                              struct client *client, struct buffer *lower_bounds);

#endif
