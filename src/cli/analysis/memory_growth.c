#include "cli/analysis/memory_growth.h"

#include "cli/support/memory.h"

static bool find_ends(const struct recording *recording, const struct recorded_memory_size *sizes,
                      const struct time_filter *times, bool needs_gc, struct memory_growth *growth)
{
    *growth = (struct memory_growth){0};
    for (const struct recorded_memory_size *size = sizes; size < sizes + arrlenu(sizes); size++) {
        if (!size->resident || (needs_gc && !size->gc_committed) ||
            !time_filter_has(times, recording_elapsed(recording, size->time)))
            continue;
        growth->first = growth->first ? growth->first : size;
        growth->last = size;
    }
    return growth->first != growth->last;
}

bool memory_growth_find(const struct recording *recording, const struct recorded_process *process,
                        const struct time_filter *times, struct memory_growth *growth)
{
    const struct recorded_memory_size *sizes = process->events.memory_sizes;
    return sizes && (find_ends(recording, sizes, times, true, growth) ||
                     find_ends(recording, sizes, times, false, growth));
}

static void add_change(struct buffer *text, const char *name, uint64_t first, uint64_t last)
{
    if (first && last)
        buffer_add_format(text, "%s%s from %s to %s", text->size ? ", " : "", name,
                          format_bytes(first).text, format_bytes(last).text);
}

void memory_growth_describe(struct view *view, const struct time_filter *times)
{
    struct memory_growth growth;
    if (arrlenu(view->processes) != 1 ||
        !memory_growth_find(view->recording, view->processes->process, times, &growth))
        return;
    struct buffer text = {0};
    add_change(&text, "resident", growth.first->resident, growth.last->resident);
    add_change(&text, "GC heap", growth.first->gc_committed, growth.last->gc_committed);
    add_change(&text, "malloc", growth.first->malloc_held, growth.last->malloc_held);
    view_add_fact(view, "Memory", buffer_take(&text));
}
