#include "cli/recording/events.h"

#include "cli/recording/fields.h"
#include "cli/recording/recording.h"
#include "cli/support/memory.h"
#include "shared/base/clock.h"

static uint32_t read_thread(const struct recorded_process *process, struct cursor *c)
{
    return read_between(c, 0, arrlenu(process->threads));
}

static uint32_t read_node(const struct recorded_process *process, struct cursor *c)
{
    return read_between(c, 0, arrlenu(process->nodes));
}

static uint32_t read_name_id(const struct recorded_process *process, struct cursor *c)
{
    return read_between(c, 0, arrlenu(process->events.names));
}

static void read_collector(struct recorded_events *events, struct cursor *c)
{
    struct recorded_collector collector = {.name = read_text(c)};
    collector.value = cursor_uleb(c);
    collector.attached = cursor_uleb(c);
    arrput(events->collectors, collector);
}

static void read_name(struct recorded_events *events, struct cursor *c)
{
    uint32_t id = read_between(c, 1, arrlenu(events->names) + 1);
    if (!id)
        return;
    if (id > arrlenu(events->names))
        arrput(events->names, NULL);
    free(events->names[id - 1]);
    events->names[id - 1] = read_text(c);
}

static void read_aggregate(struct recorded_process *process, struct cursor *c)
{
    struct recorded_events *events = &process->events;
    struct recorded_aggregate aggregate = {.kind = read_u32(c)};
    events->last_aggregate_time_us += (uint64_t)cursor_sleb(c);
    aggregate.time = events->last_aggregate_time_us * NS_PER_US;
    aggregate.thread = read_thread(process, c);
    aggregate.peer = read_thread(process, c);
    aggregate.node = read_node(process, c);
    aggregate.subject = read_name_id(process, c);
    aggregate.other = read_name_id(process, c);
    aggregate.detail = read_u32(c);
    aggregate.count = cursor_uleb(c);
    aggregate.duration = cursor_uleb(c);
    aggregate.longest = cursor_uleb(c);
    if (!c->failed && aggregate.kind < AGGREGATE_FIRST_IMPORTED)
        arrput(events->aggregates, aggregate);
}

static void read_collection_start(struct recorded_process *process, struct cursor *c)
{
    struct recorded_collection collection = {.number = read_u32(c)};
    collection.start = cursor_uleb(c);
    collection.generation = read_u32(c);
    collection.reason = read_u32(c);
    collection.kind = read_u32(c);
    collection.thread = read_thread(process, c);
    collection.node = read_node(process, c);
    if (!c->failed)
        arrput(process->events.collections, collection);
}

static void read_collection_end(struct recorded_process *process, struct cursor *c)
{
    struct recorded_collection *all = process->events.collections;
    uint32_t number = read_u32(c);
    size_t low = 0;
    for (size_t high = arrlenu(all); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    /* One that began before the recording is not there. */
    struct recorded_collection unstarted;
    struct recorded_collection *collection =
        low < arrlenu(all) && all[low].number == number ? &all[low] : &unstarted;
    collection->end = cursor_uleb(c);
    collection->promoted = cursor_uleb(c);
    for (int generation = 0; generation < GC_GENERATIONS; generation++)
        collection->sizes[generation] = cursor_uleb(c);
}

static void read_suspension(struct recorded_process *process, struct cursor *c)
{
    struct recorded_suspension suspension = {.start = cursor_uleb(c)};
    suspension.to_stop = cursor_uleb(c);
    suspension.duration = cursor_uleb(c);
    suspension.reason = read_u32(c);
    if (!c->failed)
        arrput(process->events.suspensions, suspension);
}

static void read_callback(struct recorded_process *process, struct cursor *c)
{
    struct recorded_callback callback = {.slot = read_u32(c)};
    bool known = callback.slot < CALLBACK_SLOTS && callback_types[callback.slot].name;
    process->events.last_callback_time += (uint64_t)cursor_sleb(c);
    callback.time = process->events.last_callback_time;
    callback.thread = read_thread(process, c);
    for (uint64_t i = 0, count = cursor_uleb(c); i < count && !c->failed; i++) {
        if (!known || i >= MAX_CALLBACK_ARGUMENTS) {
            cursor_uleb(c);
            continue;
        }
        enum argument_type type = callback_types[callback.slot].parameters[i].type;
        callback.arguments[i] = type == ARGUMENT_NAME     ? read_name_id(process, c)
                                : type == ARGUMENT_THREAD ? read_thread(process, c)
                                                          : cursor_uleb(c);
    }
    if (known && !c->failed)
        arrput(process->events.callbacks, callback);
}

static void read_lock_owner(struct recorded_process *process, struct cursor *c)
{
    struct recorded_lock_owner edge = {.waiter = read_between(c, 1, arrlenu(process->threads))};
    edge.owner = read_between(c, 1, arrlenu(process->threads));
    edge.kind = read_u32(c);
    if (!c->failed)
        arrput(process->events.lock_owners, edge);
}

static void read_each(struct recorded_process *process, struct cursor *c,
                      void (*read_entry)(struct recorded_process *, struct cursor *))
{
    while (cursor_more(c))
        read_entry(process, c);
}

void events_apply(struct recorded_process *process, uint64_t kind, struct cursor *c)
{
    if (kind == RECORD_COLLECTOR)
        read_collector(&process->events, c);
    else if (kind == RECORD_NAME)
        read_name(&process->events, c);
    else if (kind == RECORD_AGGREGATES)
        read_each(process, c, read_aggregate);
    else if (kind == RECORD_EVENTS_LOST)
        process->events.lost += cursor_uleb(c);
    else if (kind == RECORD_COLLECTIONS_STARTED)
        read_each(process, c, read_collection_start);
    else if (kind == RECORD_COLLECTIONS_ENDED)
        read_each(process, c, read_collection_end);
    else if (kind == RECORD_SUSPENSIONS)
        read_each(process, c, read_suspension);
    else if (kind == RECORD_CALLBACKS)
        read_each(process, c, read_callback);
    else if (kind == RECORD_LOCK_OWNER)
        read_lock_owner(process, c);
}

void events_free(struct recorded_events *events)
{
    for (size_t i = 0; i < arrlenu(events->collectors); i++)
        free(events->collectors[i].name);
    arrfree(events->collectors);
    free_strings(events->names);
    arrfree(events->aggregates);
    arrfree(events->collections);
    arrfree(events->suspensions);
    arrfree(events->callbacks);
    arrfree(events->lock_owners);
}

const struct recorded_collector *events_collector(const struct recorded_events *events,
                                                  const char *name)
{
    for (size_t i = 0; i < arrlenu(events->collectors); i++) {
        if (strcmp(events->collectors[i].name, name) == 0)
            return &events->collectors[i];
    }
    return NULL;
}
