/*
 * Notes the route of each request as it ends, for the work that it leaves behind. ASP.NET Core
 * raises an event then, under the frame of Kestrel's that has the request.
 */
#ifndef CORSCOPE_AGENT_EVENTS_REQUEST_ENDS_H
#define CORSCOPE_AGENT_EVENTS_REQUEST_ENDS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

extern atomic_bool request_ends_are_on;
extern atomic_uint request_ends_seen;

/* For each event of ASP.NET Core's, on the thread that raises it. Never waits for a collection. */
void request_ends_take_event(uint32_t id);

#endif
