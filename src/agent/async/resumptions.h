/*
 * Finds where on a thread's stack the running work was started or resumed. The frames beyond that
 * point belong to the thread pool or to whoever completed a task, and the work's real callers are
 * objects on the heap. This step reads no objects, so it works during a collection. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_RESUMPTIONS_H
#define CORSCOPE_AGENT_ASYNC_RESUMPTIONS_H

#include "agent/async/frame_roles.h"
#include "agent/async/heap_reader.h"

struct resumption {
    uintptr_t this_slot; /* zero if the frame has no `this` to read */
    uintptr_t sp;
    uintptr_t caller_sp;
    uintptr_t address; /* in the frame's code */
    uint32_t role;     /* an enum async_role */
    bool serves_requests;
    bool is_ending_step; /* it is calling a method that suspends or completes it */
};

enum { MAX_RESUMPTIONS = 4 };

/*
 * Innermost first. All but the last are tasks' delegates. A thread also runs a task by itself when
 * it would otherwise wait for it, and only the heap can tell that from a task of the pool's.
 */
struct resumptions {
    uint32_t count;
    bool has_managed_frames;
    bool met_unknown_roles;
    uint16_t frame_counts[MAX_RESUMPTIONS]; /* from the leaf up to and including each one's frame */
    struct resumption all[MAX_RESUMPTIONS];
};

/*
 * `sps` has each frame's stack pointer, up to `sp_count`. With none, the result only says where the
 * resumptions are.
 */
struct walked_stack {
    const struct frame *frames;
    uint32_t depth;
    const uintptr_t *sps;
    uint32_t sp_count;
};

void resumptions_find(struct heap_reader *reader, struct walked_stack stack,
                      struct resumptions *out);

/* The same, but first learns the roles that it needs. That takes a lock, and is not signal-safe. */
void resumptions_find_for_sure(struct walked_stack stack, struct resumptions *out);

/* Whether both are for the same frames, whatever those have called since. */
bool resumptions_are_same(const struct resumptions *a, const struct resumptions *b);

#endif
