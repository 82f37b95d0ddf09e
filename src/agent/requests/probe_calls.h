/*
 * The functions that the probes of --requests call. An argument that is named after an object is
 * the address of a variable that refers to it, since a collection could move the object before the
 * call is made. Each does nothing once the last client has left.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_PROBE_CALLS_H
#define CORSCOPE_AGENT_REQUESTS_PROBE_CALLS_H

#include <stdint.h>

/*
 * Each `wants` function returns whether the IL is to make a handle, and to pass it to the `take`
 * function that follows it here.
 */

/* Around HostingApplication.ProcessRequestAsync. The first returns the key for the others. */
uint64_t probe_request_begins(uint64_t context);
uint64_t probe_wants_root(uint64_t key, uint64_t task);
uint64_t probe_take_root(uint64_t key, uint64_t handle);
uint64_t probe_request_ends(uint64_t context);

uint64_t probe_wants_activity(uint64_t unused, uint64_t activity);
uint64_t probe_take_activity(uint64_t unused, uint64_t handle);
uint64_t probe_activity_stops(uint64_t activity);

/* After Task.AddCompletionAction. */
uint64_t probe_wants_joined_task(uint64_t unused, uint64_t action);

/*
 * Around a method that executes a command. The first returns a ticket for the others, and counts
 * the call unless another such method of the same command has made it.
 */
uint64_t probe_command_enters(uint64_t command);
uint64_t probe_command_leaves(uint64_t ticket);
uint64_t probe_wants_command_task(uint64_t ticket, uint64_t task);

/* For both kinds of task. The ticket is zero for a joined one. */
uint64_t probe_take_task(uint64_t ticket, uint64_t handle);

uint64_t probe_http_sends(uint64_t request);

/* Agent's thread only. Call it before the probes are turned on. */
void probe_calls_reset(void);

#endif
