/*
 * The exceptions that one thread is handling, outermost first.
 *
 * The runtime's callbacks are not balanced: a block that is left by a throw never ends, an
 * exception that is replaced or that the runtime swallows just goes silent, and a dynamic method's
 * blocks end without having begun. So nothing here counts on order alone. What is on the stack
 * decides: an exception is alive while its block is there, or else the call that threw it; and a
 * block's end is matched to its start by depth. Nothing here waits, allocates or calls managed
 * code.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_EXCEPTION_TRACK_H
#define CORSCOPE_AGENT_COLLECTORS_EXCEPTION_TRACK_H

#include "agent/events/event_aggregate.h"
#include "agent/events/exception_object.h"
#include "agent/events/own_stack.h"

enum { MAX_OPEN_EXCEPTIONS = 64 };

struct open_exception {
    struct aggregate_key key; /* with its thread, stack and type */
    struct call_site site;
    FunctionID outermost;
    uint64_t outermost_key; /* of all that decides whether that method catches it, but filters */
    uint64_t thrown_at;
    bool at_outermost;
    bool filtered_there;
    bool escape_announced;
    struct running_block {
        enum aggregate_kind kind; /* zero if there is none */
        uint64_t method;
        uintptr_t depth;
        uint64_t entered_at;
        uint64_t counted_until;
    } block;
};

struct exception_track {
    size_t count;
    size_t message_length;
    WCHAR message[MAX_MESSAGE_UNITS]; /* of the latest throw */
    struct open_exception open[MAX_OPEN_EXCEPTIONS];
};

_Static_assert(sizeof(struct exception_track) <= THREAD_PART_SIZE, "the track must fit its part");

static inline struct open_exception *track_innermost(struct exception_track *track)
{
    return track->count ? &track->open[track->count - 1] : NULL;
}

/* A nested exception's callbacks lie deeper by at least a saved processor context, of 1,232 bytes.
 */
static inline bool block_lies_at(const struct running_block *block, uintptr_t depth)
{
    const uintptr_t tolerance = 1024;
    return block->depth - depth + tolerance < 2 * tolerance;
}

/* Call it with the dead ones already dropped. */
void track_throw(struct exception_track *track, const struct open_exception *thrown);

/* `kind` is that of the block's aggregate, and `depth` an address in the callback's frame. */
void track_enter_block(struct exception_track *track, enum aggregate_kind kind, FunctionID function,
                       uintptr_t depth);
void track_leave_block(struct exception_track *track, enum aggregate_kind kind, uintptr_t depth);

#endif
