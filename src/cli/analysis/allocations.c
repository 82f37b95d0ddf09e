#include "cli/analysis/allocations.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"

uint64_t allocations_estimate_count(const struct recorded_aggregate *aggregate, double *left_over)
{
    if (!aggregate->detail)
        return aggregate->count;
    double part = (double)(aggregate->amount % aggregate->detail) / aggregate->detail + *left_over;
    *left_over = part - (part >= 1);
    return aggregate->amount / aggregate->detail + (part >= 1);
}

static unsigned methods_used(const struct view *view)
{
    unsigned methods = 0;
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        const struct recorded_aggregate *aggregates = view->processes[i].process->events.aggregates;
        for (size_t n = 0; n < arrlenu(aggregates); n++) {
            if (aggregates[n].kind == AGGREGATE_ALLOC_METHOD &&
                aggregates[n].detail <= ALLOC_TICKS) {
                methods |= 1U << aggregates[n].detail;
                break;
            }
        }
    }
    return methods;
}

void allocations_describe_method(struct view *view)
{
    unsigned methods = methods_used(view);
    bool by_ticks = methods >> ALLOC_TICKS & 1;
    if (methods == 1U << ALLOC_EXACT) {
        view_add_fact(view, "Exact",
                      xstrdup(view->type->descriptor == DESCRIPTOR_OF(live)
                                  ? "every object was followed, which slowed each allocation and "
                                    "collection, and turned background GC off"
                                  : "every object was counted, at some 200 ns each: a loop that "
                                    "only allocates runs tens of times slower"));
        return;
    }
    view_add_fact(view, "Estimated",
                  xformat("from %s %s%s, one for each 100 KB or so",
                          format_count(view->samples).text, by_ticks ? "tick" : "random sample",
                          plural(view->samples)));
    if (by_ticks)
        view_add_note(
            view, xformat("%s samples allocations by ticks at a fixed "
                          "stride, so the estimate is biased if they repeat in a pattern. The "
                          "total allocated is not. At launch, --alloc=exact has no bias.",
                          view->processes->process->is_from_trace ? "This trace"
                                                                  : "Before .NET 10 the runtime"));
}
