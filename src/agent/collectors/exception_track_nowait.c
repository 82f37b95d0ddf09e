#include "agent/collectors/exception_track.h"

#include "shared/base/clock.h"

static void add(const struct open_exception *exception, enum aggregate_kind kind,
                struct event_aggregate aggregate)
{
    aggregate.key = exception->key;
    aggregate.key.kind = kind;
    aggregate.key.other = exception->block.method;
    aggregate_add(&aggregate);
}

static void count_block_time(struct open_exception *exception, uint64_t now)
{
    struct running_block *block = &exception->block;
    add(exception, block->kind,
        (struct event_aggregate){.time = now,
                                 .count = block->kind != AGGREGATE_CATCH_BLOCK &&
                                          block->counted_until == block->entered_at,
                                 .amount =
                                     now > block->counted_until ? now - block->counted_until : 0,
                                 .largest = now - block->entered_at});
    block->counted_until = now > block->entered_at ? now : now + 1;
}

void track_throw(struct exception_track *track, const struct open_exception *thrown)
{
    /* If this throw leaves the block, no callback will say so. If not, the rest is counted later.
     */
    struct open_exception *outer = track_innermost(track);
    if (outer && outer->block.kind)
        count_block_time(outer, thrown->thrown_at);
    /* Only a chain of rethrows gets this deep, and its blocks have all been left. */
    if (track->count == MAX_OPEN_EXCEPTIONS)
        track->count--;
    track->open[track->count++] = *thrown;
}

void track_enter_block(struct exception_track *track, enum aggregate_kind kind, FunctionID function,
                       uintptr_t depth)
{
    struct open_exception *exception = track_innermost(track);
    if (!exception)
        return;
    uint64_t now = now_ns();
    exception->filtered_there |= kind == AGGREGATE_FILTER && exception->at_outermost;
    uint64_t flight = now - exception->thrown_at;
    exception->block = (struct running_block){kind, symbol_of_method(function), depth, now, now};
    if (kind == AGGREGATE_CATCH_BLOCK)
        add(exception, AGGREGATE_CATCH,
            (struct event_aggregate){.time = now, .count = 1, .amount = flight, .largest = flight});
}

static struct open_exception *find_block(struct exception_track *track, enum aggregate_kind kind,
                                         uintptr_t depth)
{
    for (struct open_exception *exception = track->open + track->count;
         exception-- != track->open;) {
        if (exception->block.kind == kind && block_lies_at(&exception->block, depth))
            return exception;
    }
    return NULL;
}

void track_leave_block(struct exception_track *track, enum aggregate_kind kind, uintptr_t depth)
{
    struct open_exception *exception = find_block(track, kind, depth);
    uint64_t now = now_ns();
    if (exception) {
        count_block_time(exception, now);
    } else {
        exception = track_innermost(track);
        if (!exception || exception->block.kind)
            return;
        add(exception, kind == AGGREGATE_CATCH_BLOCK ? AGGREGATE_CATCH : kind,
            (struct event_aggregate){.time = now, .count = 1});
    }
    exception->block = (struct running_block){0};
    track->count = (size_t)(exception - track->open) + (kind != AGGREGATE_CATCH_BLOCK);
}
