#include "cli/eventpipe/import/imported.h"
#include "cli/support/memory.h"
#include "shared/base/buckets.h"

/*
 * A trace may have both allocation ticks and random samples. Each kind accounts for all
 * allocations, so we drop the ticks.
 */
static void forget_ticks(struct imported *into)
{
    struct recorded_aggregate *aggregates = into->process.events.aggregates;
    for (size_t i = 0; i < arrlenu(aggregates); i++) {
        if (aggregates[i].kind == AGGREGATE_ALLOCATION ||
            aggregates[i].kind == AGGREGATE_LARGE_ALLOCATION)
            aggregates[i].kind = 0;
    }
}

bool import_allocations(const struct import_context *context)
{
    struct imported *into = context->into;
    const struct event_type *type = context->event->type;
    bool is_random = type->id == EVENT_ALLOCATION_SAMPLED;
    if (!is_random && (type->id != EVENT_ALLOCATION_TICK || into->has_random_samples))
        return false;
    struct allocation_sample sample;
    if (!allocation_read(&sample, type->id, cursor_over(context->event->payload),
                         type->pointer_size))
        return false;
    if (is_random && !into->has_random_samples)
        forget_ticks(into);
    into->has_random_samples = is_random;

    struct recorded_aggregate aggregate = aggregate_of(context, sample.kind);
    aggregate.node = imported_node(context);
    aggregate.subject = imported_type_name(context, "TypeName");
    aggregate.detail = sample.detail;
    aggregate.amount = sample.bytes;
    /* We use the size only to estimate a number of objects, so we merge similar sizes. */
    imported_add_in_class(into, aggregate, 2 * bucket_holding(sample.size) + is_random);
    return true;
}

void allocations_finish(struct imported *into)
{
    if (into->found & TRACE_ALLOC)
        imported_add(into, (struct recorded_aggregate){
                               .kind = AGGREGATE_ALLOC_METHOD,
                               .detail = into->has_random_samples ? ALLOC_RANDOM : ALLOC_TICKS});
}
