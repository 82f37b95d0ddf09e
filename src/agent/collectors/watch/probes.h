/* What the IL of a watched method calls. The IL outlives its session, and they then do nothing. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_PROBES_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_PROBES_H

#include "agent/collectors/watch/site.h"

enum { MAX_SITES = 1000 };

struct watching {
    _Atomic uint32_t generation; /* the top half of each cookie; zero between sessions */
    struct watch_request request;
    struct condition condition;
    struct site *_Atomic sites[MAX_SITES]; /* by its lowest bits */
};

extern struct watching watching;

/* It has all that is needed to open a frame, so that opening need not hold the session. */
uint64_t probe_cookie(const struct site *site, uint32_t index);

/* These take a site's cookie. They return a frame for the IL to fill in, or zero for no probe. */
uint64_t probe_open(uint64_t cookie);
uint64_t probe_open_first_step(uint64_t cookie);
uint64_t probe_open_last_step(uint64_t cookie);

/*
 * These take the frame, and return it, or zero once they have freed it. With PROBE_AGAIN set in
 * it, the IL calls again with that; with PROBE_WANTS_HANDLE too, it first fills `handle` in. Only
 * probe_enter() can leave a frame to be ended by another.
 */
uint64_t probe_enter(uint64_t address);
uint64_t probe_return(uint64_t address);
uint64_t probe_throw(uint64_t address);
uint64_t probe_complete(uint64_t address); /* these two are in a last step */
uint64_t probe_fail(uint64_t address);
uint64_t probe_pass(uint64_t address); /* a line */

#endif
