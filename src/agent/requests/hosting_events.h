/*
 * Learns of requests from ASP.NET Core's events, when there can be no probes. An event says nothing
 * that we need, but it is raised under the frame of Kestrel's that has the request.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_HOSTING_EVENTS_H
#define CORSCOPE_AGENT_REQUESTS_HOSTING_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

/* For each event of ASP.NET Core's, on the thread that raises it. */
void hosting_events_take(uint32_t id);

/* These are for the agent's thread. `running` is as for event_pipe_open_hosting(). */
bool hosting_events_start(bool running);
void hosting_events_stop(void);

/* Whether they have lately taken a noticeable part of a busy process's time. */
bool hosting_events_cost_too_much(void);

#endif
