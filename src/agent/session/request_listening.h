/*
 * Decides when to listen for the ends of requests, as agent/events/request_ends.h describes. That
 * costs every request some microseconds, so we do it only while it gives enough work its route.
 * Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SESSION_REQUEST_LISTENING_H
#define CORSCOPE_AGENT_SESSION_REQUEST_LISTENING_H

#include "agent/core/client.h"

/* Call it a few times a second. */
void request_listening_review(client_set recording);

/* For when the last client leaves. The caller applies the event mask afterwards. */
void request_listening_stop(void);

#endif
