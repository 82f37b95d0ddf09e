#include "cli/analysis/last_collections.h"

#include "cli/support/memory.h"

struct last_collections last_collections_find(const struct event_reader *reader, uint64_t end)
{
    struct last_collections last = {0};
    bool is_exact = false;
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        uint64_t time = event_reader_elapsed(reader, aggregate->time);
        bool is_full = aggregate->kind == AGGREGATE_FULL_COLLECTION;
        is_exact |= aggregate->kind == AGGREGATE_ALLOC_METHOD && aggregate->detail == ALLOC_EXACT;
        if (time > end || (!is_full && (aggregate->kind < AGGREGATE_SURVIVAL ||
                                        aggregate->kind > AGGREGATE_EARLY_DEATH)))
            continue;
        last.any = time > last.any ? time : last.any;
        last.full = is_full ? time : last.full;
    }
    /*
     * When the agent follows every object, it does not mark full collections, so we treat every
     * collection as a full one.
     */
    last.full = is_exact ? last.any : last.full;
    last.has_final_list = reader->process->ended && !reader->process->goes_on &&
                          event_reader_elapsed(reader, reader->process->last.time) <= end;
    return last;
}
