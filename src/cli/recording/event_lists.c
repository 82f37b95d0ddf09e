#include "cli/recording/event_lists.h"

#include "cli/support/memory.h"

struct event_list {
    enum record_kind kind;
    size_t offset;                       /* of the stb_ds array in struct recorded_process */
    bool (*is_known)(const void *event); /* if set, the reader skips the events that fail it */
    /* If set, the record adds nothing to the array, but completes the events of an earlier row. */
    void (*complete)(struct recorded_process *process, const void *event);
};

static bool is_known_aggregate(const void *event)
{
    const struct recorded_aggregate *aggregate = event;
    return aggregate_unit(aggregate->kind) != AGGREGATE_UNIT_UNKNOWN;
}

static bool is_known_callback(const void *event)
{
    const struct recorded_callback *callback = event;
    return callback->slot < CALLBACK_SLOTS && callback_types[callback->slot].name;
}

static bool is_known_request_sample(const void *event)
{
    const struct recorded_request_sample *sample = event;
    return sample->state < REQUEST_STATES_END;
}

static bool is_known_outgoing_call(const void *event)
{
    const struct recorded_outgoing_calls *calls = event;
    return calls->kind == OUTGOING_SQL || calls->kind == OUTGOING_HTTP;
}

static void end_collection(struct recorded_process *process, const void *event)
{
    const struct recorded_collection *ended = event;
    struct recorded_collection *all = process->events.collections;
    size_t low = 0;
    for (size_t high = arrlenu(all); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].number < ended->number)
            low = middle + 1;
        else
            high = middle;
    }
    /* The list lacks a collection that began before the recording did. */
    if (low == arrlenu(all) || all[low].number != ended->number)
        return;
    all[low].end = ended->end;
    all[low].promoted = ended->promoted;
    memcpy(all[low].sizes, ended->sizes, sizeof(ended->sizes));
}

#define IN(member) .offset = offsetof(struct recorded_process, member)

static const struct event_list lists[] = {
    {RECORD_CPU_SAMPLES, IN(cpu.samples)},
    {RECORD_WALL_SAMPLES, IN(wall.samples)},
    {RECORD_AGGREGATES, IN(events.aggregates), .is_known = is_known_aggregate},
    {RECORD_COLLECTIONS_STARTED, IN(events.collections)},
    {RECORD_COLLECTIONS_ENDED, IN(events.collections), .complete = end_collection},
    {RECORD_SUSPENSIONS, IN(events.suspensions)},
    {RECORD_CALLBACKS, IN(events.callbacks), .is_known = is_known_callback},
    {RECORD_LOCK_OWNER, IN(events.lock_owners)},
    {RECORD_REQUEST_COUNTS, IN(events.request_counts)},
    {RECORD_REQUEST_SAMPLES, IN(events.request_samples), .is_known = is_known_request_sample},
    {RECORD_KEPT_REQUESTS, IN(events.kept_requests)},
    {RECORD_OUTGOING_CALLS, IN(events.outgoing_calls), .is_known = is_known_outgoing_call},
    {RECORD_MEMORY_SIZES, IN(events.memory_sizes)},
    {RECORD_MEMORY_RANGES, IN(events.memory_ranges)},
    {RECORD_MEMORY_FACTS, IN(events.memory_facts)},
};

/* A record without entries is one event. */
static const struct record_layout *layout_of(const struct event_list *list)
{
    const struct record_schema *schema = record_schema_of(list->kind);
    return schema->entry.count ? &schema->entry : &schema->head;
}

static uint8_t *array_of(const struct recorded_process *process, const struct event_list *list)
{
    uint8_t *array;
    memcpy(&array, (const uint8_t *)process + list->offset, sizeof(array));
    return array;
}

static void set_array(struct recorded_process *process, const struct event_list *list,
                      uint8_t *array)
{
    memcpy((uint8_t *)process + list->offset, &array, sizeof(array));
}

/* This is arrput() for an array whose element type is known only by its size. */
static void append(struct recorded_process *process, const struct event_list *list,
                   const void *events, size_t size, size_t count)
{
    uint8_t *array = array_of(process, list);
    size_t length = arrlenu(array);
    if (!array || length + count > arrcap(array)) {
        array = stbds_arrgrowf(array, size, count, 0);
        set_array(process, list, array);
    }
    memcpy(array + length * size, events, count * size);
    stbds_header(array)->length += count;
}

static void take(struct recorded_process *process, const struct event_list *list,
                 const uint8_t *events, size_t count)
{
    size_t size = layout_of(list)->struct_size;
    if (!list->complete && !list->is_known) {
        append(process, list, events, size, count);
        return;
    }
    for (const uint8_t *event = events; event < events + count * size; event += size) {
        if (list->complete)
            list->complete(process, event);
        else if (list->is_known(event))
            append(process, list, event, size, 1);
    }
}

void event_lists_apply(struct recorded_process *process, uint64_t kind,
                       const union record_fields *head, struct record_decoder *decoder)
{
    for (const struct event_list *list = lists; list < lists + COUNT_OF(lists); list++) {
        if (list->kind != kind)
            continue;
        /* Members that the record does not store stay zero. */
        union record_fields entries[16];
        memset(entries, 0, sizeof(entries));
        size_t room = sizeof(entries) / layout_of(list)->struct_size;
        if (!decoder->schema->entry.count)
            take(process, list, (const uint8_t *)head, 1);
        for (size_t count; (count = record_decode_entries(decoder, entries, room));)
            take(process, list, (const uint8_t *)entries, count);
    }
}

void event_lists_shift_times(struct recorded_process *process, uint64_t shift)
{
    for (const struct event_list *list = lists; list < lists + COUNT_OF(lists); list++) {
        const struct record_layout *layout = layout_of(list);
        uint8_t *array = array_of(process, list);
        for (size_t i = 0; i < arrlenu(array); i++)
            layout_shift_times(layout, array + i * layout->struct_size, shift);
    }
}

void event_lists_map_ids(struct recorded_process *process, id_mapper *map, void *context)
{
    for (const struct event_list *list = lists; list < lists + COUNT_OF(lists); list++) {
        const struct record_layout *layout = layout_of(list);
        uint8_t *array = array_of(process, list);
        for (size_t i = 0; i < arrlenu(array); i++)
            layout_map_ids(layout, array + i * layout->struct_size, map, context);
    }
}

void event_lists_append(struct recorded_process *to, const struct recorded_process *from)
{
    for (const struct event_list *list = lists; list < lists + COUNT_OF(lists); list++) {
        uint8_t *array = array_of(from, list);
        if (!list->complete && arrlenu(array))
            append(to, list, array, layout_of(list)->struct_size, arrlenu(array));
    }
}

void event_lists_free(struct recorded_process *process)
{
    for (const struct event_list *list = lists; list < lists + COUNT_OF(lists); list++) {
        uint8_t *array = array_of(process, list);
        arrfree(array);
        set_array(process, list, NULL);
    }
}
