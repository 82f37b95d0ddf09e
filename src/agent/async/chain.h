/*
 * Follows a chain of async callers. When a method awaits, the framework moves its state machine
 * into a *box* on the heap, which is also the method's task. Each task knows what to resume when it
 * completes, and that is the box of the method that awaits it. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_CHAIN_H
#define CORSCOPE_AGENT_ASYNC_CHAIN_H

#include "agent/async/resumptions.h"

struct chain {
    struct heap_reader *reader;
    struct frame *callers; /* innermost first, with room for MAX_ASYNC_CALLERS */
    uint32_t depth;
    ObjectID request; /* Kestrel's HttpProtocol, if the chain leads to one */
    bool is_whole;
};

/*
 * Returns false, and adds nothing, if the frame's physical callers are its real ones. Otherwise the
 * last caller is the method that serves the request, or else a marker.
 */
bool chain_follow(struct chain *chain, const struct resumption *from);

/* Adds the methods of one suspended task, if it has any, and returns the object that awaits it. */
ObjectID chain_pass(struct chain *chain, ObjectID object);

/* `object` is a state machine, or a box that holds one as a struct. */
struct frame chain_frame_of_machine(struct heap_reader *reader, ObjectID object);

/* The frame has no code if the continuation is one of the runtime's own. */
struct frame chain_frame_of_continuation(struct heap_reader *reader, ObjectID continuation);

/* Returns the HttpProtocol of a frame that serves requests, or zero. */
ObjectID chain_request_of(struct heap_reader *reader, const struct resumption *frame);

/* The frame of a suspended state machine has all this in its offset. */
struct awaiting_frame {
    ClassID type; /* of the machine, or of the box that holds it */
    bool is_collectible;
    uint32_t await; /* the machine's state plus one, or zero if it is at no await */
};

enum { AWAIT_SHIFT = 48 };

static inline struct awaiting_frame awaiting_frame_of(struct frame frame)
{
    uintptr_t type = frame.offset & ((UINT64_C(1) << AWAIT_SHIFT) - 1);
    return (struct awaiting_frame){type & ~(uintptr_t)1, type & 1,
                                   (uint32_t)(frame.offset >> AWAIT_SHIFT)};
}

#endif
