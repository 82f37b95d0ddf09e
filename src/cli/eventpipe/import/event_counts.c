/* Imports the data of the events view: counts of all events, and the durations of activities. */
#include "cli/eventpipe/import/imported.h"
#include "cli/eventpipe/payload_text.h"
#include "cli/support/memory.h"
#include "shared/base/buckets.h"

static void name_aggregate(struct imported *into, struct recorded_aggregate *aggregate,
                           const struct event_type *type, const char *name)
{
    /* Interned strings never move, so a name's address can be the key. */
    uint64_t both = idmap_get(&into->event_names, (uintptr_t)name);
    if (!both) {
        both = idmap_pair(imported_name(into, name), imported_name(into, type->provider->name));
        must(idmap_put(&into->event_names, (uintptr_t)name, both));
    }
    aggregate->subject = (uint32_t)(both >> 32);
    aggregate->other = (uint32_t)both;
}

void import_event_count(const struct import_context *context)
{
    struct recorded_aggregate aggregate = aggregate_of(context, AGGREGATE_EVENT);
    name_aggregate(context->into, &aggregate, context->event->type, context->event->type->name);
    imported_add(context->into, aggregate);
}

/*
 * We keep the slowest activities for each thread, so that they are right for any selection of
 * threads.
 */
static void keep_if_slow(struct imported *into, struct recorded_aggregate aggregate,
                         const struct trace_event *start)
{
    struct recorded_events *events = &into->process.events;
    const uint32_t fields[] = {aggregate.thread, aggregate.subject, aggregate.other};
    uint64_t key = hash_bytes(0, fields, sizeof(fields)) | 1;
    uint32_t *kept = idmap_get_pointer(&into->slowest, key);
    if (arrlenu(kept) < SLOW_ACTIVITIES_KEPT) {
        arrput(kept, (uint32_t)arrlenu(events->aggregates));
        must(idmap_put_pointer(&into->slowest, key, kept));
        arrput(events->names, NULL);
        arrput(events->aggregates,
               ((struct recorded_aggregate){.detail = (uint32_t)arrlenu(events->names)}));
    }
    struct recorded_aggregate *fastest = &events->aggregates[arrlast(kept)];
    for (size_t i = 0; fastest->kind && i < arrlenu(kept); i++) {
        if (events->aggregates[kept[i]].amount < fastest->amount)
            fastest = &events->aggregates[kept[i]];
    }
    if (fastest->kind && fastest->amount >= aggregate.amount)
        return;
    aggregate.kind = AGGREGATE_SLOW_ACTIVITY;
    aggregate.detail = fastest->detail;
    *fastest = aggregate;
    struct buffer values = {0};
    payload_decode(&into->shared->payload, start);
    payload_add_text(&into->shared->payload, &values);
    free(events->names[aggregate.detail - 1]);
    events->names[aggregate.detail - 1] = buffer_take(&values);
}

void import_activity(struct imported *into, struct activity activity)
{
    const struct trace_event *first = activity.start ? activity.start : activity.stop;
    struct recorded_aggregate aggregate = {
        .thread = imported_thread(into, first->thread, NULL)->id, .time = first->time, .count = 1};
    name_aggregate(into, &aggregate, first->type, first->type->activity);
    if (!activity.start || !activity.stop) {
        aggregate.kind = activity.start ? AGGREGATE_NEVER_STOPPED : AGGREGATE_NEVER_STARTED;
        imported_add(into, aggregate);
        return;
    }
    aggregate.kind =
        activity.pairing == PAIRED_BY_THREAD ? AGGREGATE_ACTIVITY_BY_THREAD : AGGREGATE_ACTIVITY;
    aggregate.amount = activity.stop->time - activity.start->time;
    if (activity.pairing == PAIRED_BY_GUESS) {
        aggregate.detail = ACTIVITY_OVERLAPPED;
        imported_add(into, aggregate);
        return;
    }
    imported_add_in_class(into, aggregate, bucket_holding(aggregate.amount));
    if (imported_keeps(into, aggregate.time))
        keep_if_slow(into, aggregate, activity.start);
}
