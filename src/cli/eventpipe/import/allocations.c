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
    const struct payload *payload = context->payload;
    bool is_random = context->event->type->id == EVENT_ALLOCATION_SAMPLED;
    if (!is_random &&
        (context->event->type->id != EVENT_ALLOCATION_TICK || into->has_random_samples))
        return false;
    uint64_t size = payload_integer(payload, "ObjectSize");
    if (is_random && !size)
        return false;
    if (is_random && !into->has_random_samples)
        forget_ticks(into);
    into->has_random_samples = is_random;

    bool is_large = payload_integer(payload, "AllocationKind") == LARGE_OBJECTS;
    struct recorded_aggregate aggregate =
        aggregate_of(context, is_large ? AGGREGATE_LARGE_ALLOCATION : AGGREGATE_ALLOCATION);
    aggregate.node = imported_node(context);
    aggregate.subject = imported_type_name(context, "TypeName");
    aggregate.detail = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
    aggregate.duration =
        is_random ? bytes_behind_sample(size) : payload_integer(payload, "AllocationAmount64");
    /* We use the size only to estimate a number of objects, so we merge similar sizes. */
    imported_add_in_class(into, aggregate, 2 * bucket_holding(size) + is_random);
    return true;
}

void allocations_finish(struct imported *into)
{
    if (into->found & TRACE_ALLOC)
        imported_add(into, (struct recorded_aggregate){
                               .kind = AGGREGATE_ALLOC_METHOD,
                               .detail = into->has_random_samples ? ALLOC_RANDOM : ALLOC_TICKS});
}
