/*
 * What the IL of a watched method calls. Each takes a frame's address and returns a probe_answer.
 * The IL outlives its session, and they then do nothing.
 */
#ifndef CORSCOPE_AGENT_WATCH_PROBES_H
#define CORSCOPE_AGENT_WATCH_PROBES_H

#include "agent/watch/site.h"

enum { MAX_SITES = 1000 };

struct watching {
    _Atomic uint32_t generation; /* the top half of each cookie; zero between sessions */
    struct watch_request request;
    struct condition condition;
    struct site *_Atomic sites[MAX_SITES]; /* by the bottom half */
};

extern struct watching watching;

/*
 * Each takes the address of a frame. No collection can happen during these. For help, call
 * probe_learn(), unless the comment differs.
 */
uint64_t probe_enter(uint64_t address);
uint64_t probe_return(uint64_t address);
uint64_t probe_throw(uint64_t address);
uint64_t probe_suspend(uint64_t address); /* an async method's return; see operation_keep() */
uint64_t probe_abandon(uint64_t address);
uint64_t probe_complete(uint64_t address);
uint64_t probe_fail(uint64_t address);
uint64_t probe_pass(uint64_t address); /* a line */

/* It waits, so collections must be allowed. */
uint64_t probe_learn(uint64_t address);

#endif
