#include "cli/analysis/last_collections.h"

#include "cli/support/memory.h"

struct judged_until find_judged_until(const struct event_reader *reader, uint64_t end)
{
    struct judged_until until = {0};
    bool is_exact = false;
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        uint64_t moment = event_reader_moment(reader, aggregate->time);
        bool is_full = aggregate->kind == AGGREGATE_FULL_COLLECTION;
        is_exact |= aggregate->kind == AGGREGATE_ALLOC_METHOD && aggregate->detail == ALLOC_EXACT;
        if (moment > end || (!is_full && (aggregate->kind < AGGREGATE_SURVIVAL ||
                                          aggregate->kind > AGGREGATE_EARLY_DEATH)))
            continue;
        until.any = moment > until.any ? moment : until.any;
        until.full = is_full ? moment : until.full;
    }
    /* When every object is followed, full collections are not told from others. */
    until.full = is_exact ? until.any : until.full;
    until.has_the_rest = reader->process->ended && !reader->process->goes_on &&
                         event_reader_moment(reader, reader->process->last.time) <= end;
    return until;
}
