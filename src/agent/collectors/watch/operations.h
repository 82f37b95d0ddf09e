/*
 * The async calls that one client is watching and that have not completed.
 *
 * A call is identified by its state machine. At first, that is a struct on the caller's stack. At
 * an await it moves into an object, and may then complete on another thread before the first step
 * has even returned. A weak handle follows that object through garbage collections.
 *
 * Probes call these functions, so no garbage collection can happen meanwhile.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_OPERATIONS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_OPERATIONS_H

#include "agent/collectors/watch/frame.h"

#include <stdatomic.h>

/* All zeros is an empty set. */
struct operations {
    struct probe_frame *first_steps; /* a list of those that have not returned */
    struct idmap by_address;         /* the calls that are awaiting */
    uint64_t suspensions_seen;       /* when those addresses were read */
    size_t waiting_bytes;
    atomic_size_t under_way;
    atomic_int admitted;
};

/* Sets the frame's `machine` and `identity`. Returns false if a layout is missing or unusable. */
bool operation_locate(struct probe_frame *frame, const struct site *site);

/* A frame that was listed must be unlisted before it is freed, even if its client has left. */
void operation_list(struct operations *operations, struct probe_frame *frame);
void operation_unlist(struct operations *operations, struct probe_frame *frame);

/*
 * Keeps the call when its first step has returned. After KEEP_NEEDS_HANDLE, the IL must make a weak
 * handle to VARIABLE_IDENTITY, and the probe must call this again.
 */
enum keep_result { KEEP_DONE, KEEP_NEEDS_HANDLE, KEEP_FAILED };
enum keep_result operation_keep(struct operations *operations, struct probe_frame *frame);

/*
 * A call of a runtime-async method keeps its frame across awaits, and is only counted here. The
 * first function returns false if there are too many. A frame that `is_admitted` must be dismissed,
 * unless its client has left.
 */
bool operation_admit(struct operations *operations, struct probe_frame *frame);
void operation_dismiss(struct operations *operations);

static inline bool operations_are_under_way(const struct operations *operations)
{
    return atomic_load_explicit(&operations->under_way, memory_order_relaxed);
}

/* Moves the call to the frame of its last step. Returns false if the call is not being watched. */
bool operation_claim(struct operations *operations, struct probe_frame *step);

/* The runtime's callback calls this while the application's threads are suspended. */
void operations_may_have_moved(void);

/* Agent's thread only. */
size_t operations_count(const struct operations *operations);
void operations_free(struct operations *operations);

#endif
