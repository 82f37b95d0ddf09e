#include "cli/recording/time_filter.h"

#include "cli/support/memory.h"

void time_filter_add_span(struct time_filter *filter, uint64_t from, uint64_t to)
{
    while (arrlenu(filter->spans) && arrlast(filter->spans).to >= from) {
        struct time_span joined = arrpop(filter->spans);
        from = joined.from < from ? joined.from : from;
        to = joined.to > to ? joined.to : to;
    }
    arrput(filter->spans, ((struct time_span){from, to}));
}

struct moments {
    uint64_t last;
    uint64_t period;
    uint64_t count;
};

/*
 * Counts the moments from `time` on. A moment before the recording's start counts as being at it.
 */
static uint64_t count_from(struct moments moments, uint64_t time)
{
    if (time > moments.last)
        return 0;
    uint64_t steps = (moments.last - time) / moments.period;
    return time && steps < moments.count ? steps + 1 : moments.count;
}

static uint64_t count_within(const struct time_filter *filter, struct moments moments,
                             struct time_span span)
{
    uint64_t from = span.from > filter->from ? span.from : filter->from;
    uint64_t to = filter->to && filter->to < span.to ? filter->to : span.to;
    return to > from ? count_from(moments, from) - count_from(moments, to) : 0;
}

uint64_t time_filter_count(const struct time_filter *filter, uint64_t last, uint64_t period,
                           uint64_t count)
{
    const struct moments moments = {last, period, count};
    if (!filter->spans)
        return count_within(filter, moments, (struct time_span){0, UINT64_MAX});
    size_t begun = 0;
    for (size_t high = arrlenu(filter->spans); begun < high;) {
        size_t middle = begun + (high - begun) / 2;
        if (filter->spans[middle].from <= last)
            begun = middle + 1;
        else
            high = middle;
    }
    uint64_t passed = 0;
    while (begun-- > 0 && count_from(moments, filter->spans[begun].to) < count)
        passed += count_within(filter, moments, filter->spans[begun]);
    return passed;
}
