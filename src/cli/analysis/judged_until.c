#include "cli/analysis/judged_until.h"

#include "cli/support/memory.h"

struct judged_until find_judged_until(const struct event_reader *reader, uint64_t end)
{
    struct judged_until until = {0};
    bool is_exact = false;
    for (size_t i = 0; i < arrlenu(reader->events->tallies); i++) {
        const struct recorded_tally *tally = &reader->events->tallies[i];
        uint64_t moment = event_reader_moment(reader, tally->time);
        bool is_full = tally->kind == TALLY_FULL_COLLECTION;
        is_exact |= tally->kind == TALLY_ALLOC_METHOD && tally->detail == ALLOC_EXACT;
        if (moment > end ||
            (!is_full && (tally->kind < TALLY_SURVIVAL || tally->kind > TALLY_EARLY_DEATH)))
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
