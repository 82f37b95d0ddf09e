/* What the events view shows: counts of all events, and the durations of activities. */
#include "cli/eventpipe/import/imported.h"
#include "cli/eventpipe/payload_text.h"
#include "cli/support/memory.h"
#include "shared/base/buckets.h"

static void name_tally(struct imported *into, struct recorded_tally *tally,
                       const struct event_type *type, const char *name)
{
    /* The catalogue's strings stay where they are. */
    uint64_t both = idmap_get(&into->event_names, (uintptr_t)name);
    if (!both) {
        both = idmap_pair(imported_name(into, name), imported_name(into, type->provider->name));
        must(idmap_put(&into->event_names, (uintptr_t)name, both));
    }
    tally->subject = (uint32_t)(both >> 32);
    tally->other = (uint32_t)both;
}

void import_event_count(const struct reading *reading)
{
    struct recorded_tally tally = tally_of(reading, TALLY_EVENT);
    name_tally(reading->into, &tally, reading->event->type, reading->event->type->name);
    imported_add(reading->into, tally);
}

/* Each thread keeps its own, so that the slowest of any choice of threads are among them. */
static void keep_if_slow(struct imported *into, struct recorded_tally tally,
                         const struct trace_event *start)
{
    struct recorded_events *events = &into->process.events;
    const uint32_t fields[] = {tally.thread, tally.subject, tally.other};
    uint64_t key = hash_bytes(0, fields, sizeof(fields)) | 1;
    uint32_t *kept = idmap_get_pointer(&into->slowest, key);
    if (arrlenu(kept) < SLOW_ACTIVITIES_KEPT) {
        arrput(kept, (uint32_t)arrlenu(events->tallies));
        must(idmap_put_pointer(&into->slowest, key, kept));
        arrput(events->names, NULL);
        arrput(events->tallies,
               ((struct recorded_tally){.detail = (uint32_t)arrlenu(events->names)}));
    }
    struct recorded_tally *fastest = &events->tallies[arrlast(kept)];
    for (size_t i = 0; fastest->kind && i < arrlenu(kept); i++) {
        if (events->tallies[kept[i]].duration < fastest->duration)
            fastest = &events->tallies[kept[i]];
    }
    if (fastest->kind && fastest->duration >= tally.duration)
        return;
    tally.kind = TALLY_SLOW_ACTIVITY;
    tally.detail = fastest->detail;
    *fastest = tally;
    struct buffer values = {0};
    payload_decode(&into->shared->payload, start);
    payload_add_text(&into->shared->payload, &values);
    free(events->names[tally.detail - 1]);
    events->names[tally.detail - 1] = buffer_take(&values);
}

void import_activity(struct imported *into, struct activity activity)
{
    const struct trace_event *first = activity.start ? activity.start : activity.stop;
    struct recorded_tally tally = {
        .thread = imported_thread(into, first->thread, NULL)->id, .time = first->time, .count = 1};
    name_tally(into, &tally, first->type, first->type->activity);
    if (!activity.start || !activity.stop) {
        tally.kind = activity.start ? TALLY_NEVER_STOPPED : TALLY_NEVER_STARTED;
        imported_add(into, tally);
        return;
    }
    tally.kind = activity.pairing == PAIRED_BY_THREAD ? TALLY_ACTIVITY_BY_THREAD : TALLY_ACTIVITY;
    tally.duration = activity.stop->time - activity.start->time;
    if (activity.pairing == PAIRED_BY_GUESS) {
        tally.detail = ACTIVITY_OVERLAPPED;
        imported_add(into, tally);
        return;
    }
    imported_add_in_class(into, tally, bucket_holding(tally.duration));
    if (imported_keeps(into, tally.time))
        keep_if_slow(into, tally, activity.start);
}
