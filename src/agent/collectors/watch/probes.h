/* The functions that a watched method's IL calls. They do nothing once their client has left. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_PROBES_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_PROBES_H

#include "agent/collectors/watch/site.h"

/*
 * The constant that identifies a site in the IL. It holds all that is needed to open a frame, so
 * that opening one need not enter IN_SESSION.
 */
uint64_t probe_cookie(const struct site *site, uint32_t index);

/* These take a site's cookie. They return a frame for the IL to fill in, or zero to skip it. */
uint64_t probe_open(uint64_t cookie);
uint64_t probe_open_first_step(uint64_t cookie);
uint64_t probe_open_last_step(uint64_t cookie);

/*
 * These take the frame. They return it, or zero if they have freed it. If PROBE_AGAIN is set in the
 * result, the IL repeats the call with that result. If PROBE_WANTS_HANDLE is set too, the IL first
 * fills in the frame's `handle`. Only probe_enter() leaves a frame open for a later probe.
 */
uint64_t probe_enter(uint64_t address);
uint64_t probe_return(uint64_t address);
uint64_t probe_throw(uint64_t address);
uint64_t probe_complete(uint64_t address); /* these two end an async call, in its last step */
uint64_t probe_fail(uint64_t address);
uint64_t probe_pass(uint64_t address); /* for a line */

#endif
