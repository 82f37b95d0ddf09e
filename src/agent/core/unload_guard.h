/*
 * Lets the agent's thread safely use ids that come from an enumeration or a sampled address, which
 * the runtime may free at any time. The callbacks that announce an unload wait until we leave the
 * guard. So an id is safe inside the guard if nothing of its kind has been unloaded since the id
 * was known to be valid.
 */
#ifndef CORSCOPE_AGENT_CORE_UNLOAD_GUARD_H
#define CORSCOPE_AGENT_CORE_UNLOAD_GUARD_H

#include <stdbool.h>
#include <stdint.h>

enum unload_kind {
    UNLOAD_MODULE = 1,
    UNLOAD_DYNAMIC_METHOD = 2,
    UNLOAD_THREAD = 4,
    UNLOAD_CODE = 8
};

/* Fails if any of `kinds` has been unloaded since `alive_at`. Leave again after each id. */
bool unload_guard_enter(unsigned kinds, uint64_t alive_at);
void unload_guard_leave(void);

/* The callback for an unload calls this before it does anything else. */
void unload_guard_announce(enum unload_kind kind);

#endif
