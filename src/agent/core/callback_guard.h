/* Counts the callbacks in progress, so that the session knows when it may free their memory. */
#ifndef CORSCOPE_AGENT_CORE_CALLBACK_GUARD_H
#define CORSCOPE_AGENT_CORE_CALLBACK_GUARD_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CALLBACK_GUARD_LANE_BITS = 5 };

/*
 * We spread threads over lanes by their stack addresses, so that few share a cache line. Each lane
 * has two counters, and new callbacks use the one that `side` names. The other counter therefore
 * drops to zero even if the lane is never empty.
 */
struct callback_guard {
    atomic_bool open;
    atomic_bool side;
    struct {
        _Alignas(64) atomic_uint inside[2];
    } lanes[1 << CALLBACK_GUARD_LANE_BITS];
};

extern struct callback_guard callback_guard;

/* Returns the counter to decrement on leaving, or NULL if the guard is closed. */
static inline atomic_uint *callback_guard_enter(void)
{
    uint64_t stack = (uintptr_t)__builtin_frame_address(0) >> 18;
    bool side = atomic_load_explicit(&callback_guard.side, memory_order_relaxed);
    atomic_uint *lane =
        &callback_guard.lanes[stack * 0x9e3779b97f4a7c15U >> (64 - CALLBACK_GUARD_LANE_BITS)]
             .inside[side];
    ++*lane;
    if (callback_guard.open)
        return lane;
    --*lane;
    return NULL;
}

/* A bit for each counter that has yet to be seen at zero. Begin with CALLBACK_GUARD_ALL. */
typedef uint64_t callback_guard_pending;
#define CALLBACK_GUARD_ALL UINT64_MAX

/*
 * Returns true once all callbacks that were in progress at the first call have ended. Never waits.
 */
bool callback_guard_poll(callback_guard_pending *pending);

/* Waits briefly for the callbacks now in progress. Returns false if one has not ended by then. */
bool callback_guard_wait(void);

/*
 * Runs the statements only during a session. It preserves errno, because a callback can come
 * between a P/Invoke and the application's reading of errno.
 */
#define IN_SESSION(...) IN_SESSION_IF(true, __VA_ARGS__)

/* We test the condition again inside the guard, since the session may have changed meanwhile. */
#define IN_SESSION_IF(condition, ...)                                    \
    do {                                                                 \
        atomic_uint *lane = (condition) ? callback_guard_enter() : NULL; \
        if (lane) {                                                      \
            int saved_errno = errno;                                     \
            if (condition) {                                             \
                __VA_ARGS__;                                             \
            }                                                            \
            errno = saved_errno;                                         \
            --*lane;                                                     \
        }                                                                \
    } while (0)

#endif
