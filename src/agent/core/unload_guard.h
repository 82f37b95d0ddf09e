/*
 * Lets the agent's thread use ids that no callback vouches for: those from an enumeration, or from
 * a sampled address. An id that was alive at some time is safe inside the guard if nothing of its
 * kind has been unloaded since, because the callbacks that announce unloading wait for the guard.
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

/* False, without entering, if any of `kinds` has been unloaded since then. Stay for one id only. */
bool unload_guard_enter(unsigned kinds, uint64_t alive_at);
void unload_guard_leave(void);

/* From the callback, before anything else. */
void unload_guard_announce(enum unload_kind kind);

#endif
