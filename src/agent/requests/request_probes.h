/*
 * Puts the probes of --requests into the few methods where a request, a root activity or an
 * outgoing call begins or ends. No await has a probe. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_REQUEST_PROBES_H
#define CORSCOPE_AGENT_REQUESTS_REQUEST_PROBES_H

#include "agent/core/client.h"

/* Returns NULL, or why no probe is in. Call request_probes_stop() either way. */
const char *request_probes_start(void);
void request_probes_stop(struct client *client);

/* Writes a note for each method that could not be probed. */
void request_probes_write_refusals(struct client *client, bool is_last_call);

/* No callback may be running. */
void request_probes_release(void);

#endif
