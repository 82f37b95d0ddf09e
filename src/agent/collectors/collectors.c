#include "agent/collectors/collectors.h"

#include "agent/collectors/run_queue.h"
#include "agent/events/events.h"
#include "agent/sampling/sampler.h"
#include "shared/format/settings.h"

/* These serve the verbs other than `record`. They have no option or view, and so no descriptor. */
#define EACH_COLLECTOR_OF_A_VERB(COLLECTOR)     \
    COLLECTOR(thread_dump, THREAD_DUMP_SETTING) \
    COLLECTOR(memory_map, MEMORY_MAP_SETTING)   \
    COLLECTOR(heap_summary, "heap-summary")     \
    COLLECTOR(watch, "watch")

#define DECLARE(id, ...) extern const struct collector id##_collector;
EACH_COLLECTOR_OF_A_VERB(DECLARE)
EACH_COLLECTOR(DECLARE, SKIP_ROW)

#define OF_A_VERB(id, name) {&id##_collector, name, NULL},
#define DESCRIBED(id, name, ...) {&id##_collector, name, DESCRIPTOR_OF(id)},
static const struct entry {
    const struct collector *code;
    const char *setting; /* the name that turns it on in a client's settings */
    const struct collector_descriptor *descriptor;
} collectors[] = {EACH_COLLECTOR_OF_A_VERB(OF_A_VERB) EACH_COLLECTOR(DESCRIBED, SKIP_ROW)};

enum { COUNT = COUNT_OF(collectors) };

/* The clients of each collector, by how far they are. */
static client_set tried[COUNT];   /* from the attempt to start until the release */
static client_set running[COUNT]; /* from the start until the last flush */
static client_set taking[COUNT];  /* from the start until the stop */

/* A bit for each collector that takes events. */
static _Atomic uint64_t event_takers;
_Static_assert(COUNT <= 64, "each collector needs a bit");

/* Calls one of the functions of `struct collector`, for each client in a set that runs it. */
#define CALL_EACH(set, function, ...)                              \
    for (size_t i = 0; i < COUNT; i++) {                           \
        FOR_EACH_CLIENT (each, running[i] & (set)) {               \
            if (collectors[i].code->function)                      \
                collectors[i].code->function(each, ##__VA_ARGS__); \
        }                                                          \
    }

void collectors_add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    for (size_t i = 0; i < COUNT; i++) {
        if (collectors[i].code->add_callbacks)
            collectors[i].code->add_callbacks(vtbl);
    }
}

static void list_event_takers(void)
{
    uint64_t takers = 0;
    for (size_t i = 0; i < COUNT; i++)
        takers |= (uint64_t)(taking[i] && collectors[i].code->take_event) << i;
    event_takers = takers;
}

void collectors_take_event(struct runtime_event event)
{
    for (uint64_t takers = event_takers; takers; takers &= takers - 1)
        collectors[__builtin_ctzll(takers)].code->take_event(event);
}

static struct event_mask events_of(const struct entry *entry, const struct client *client)
{
    const struct collector *collector = entry->code;
    struct span value = settings_find(client->settings, entry->setting);
    if (!value.data)
        return (struct event_mask){0};
    struct event_mask mask = collector->events;
    if (collector->events_for)
        event_mask_add(&mask, collector->events_for(client, value));
    if (mask.keywords)
        mask.high |= COR_PRF_HIGH_MONITOR_EVENT_PIPE;
    return mask;
}

struct event_mask collectors_events(const struct client *client)
{
    struct event_mask mask = {0};
    for (size_t i = 0; i < COUNT; i++)
        event_mask_add(&mask, events_of(&collectors[i], client));
    return mask;
}

static aggregate_kinds kinds_of(const struct entry *entry)
{
    uint32_t of_generic_view = entry->descriptor ? entry->descriptor->view.kind : 0;
    return entry->code->aggregates | (of_generic_view ? KIND_BIT(of_generic_view) : 0);
}

static void start(size_t index, struct client *client, bool has_event_pipe)
{
    const struct entry *entry = &collectors[index];
    const struct collector *collector = entry->code;
    struct span value = settings_find(client->settings, entry->setting);
    bool uses_events = collector->uses_events || kinds_of(entry);
    const char *failure = NULL;
    if (uses_events && !events_subscribe(client)) {
        failure = "Events are not recorded: the process is out of memory.";
    } else if (events_of(entry, client).keywords && !has_event_pipe) {
        failure =
            "What needs the runtime's events is off, as it would not start a session for them. "
            "It may have 64 already, or be stuck in an EventListener.";
    } else {
        tried[index] |= client_bit(client);
        aggregates_subscribe(client, kinds_of(entry), collector->filter);
        failure = collector->start ? collector->start(client, value) : NULL;
        if (failure && collector->stop)
            collector->stop(client);
    }
    if (failure) {
        client_note(client, failure);
        return;
    }
    if (uses_events)
        record_write_fields(&client->out, RECORD_COLLECTOR,
                            &(struct collector_record){span_of_string(entry->setting),
                                                       settings_number(value),
                                                       client->is_attached});
    running[index] |= client_bit(client);
    taking[index] |= client_bit(client);
}

/* The clients whose figures the machine's load bears on. */
static client_set measuring_time(void)
{
    client_set set = 0;
    for (size_t i = 0; i < COUNT; i++)
        set |= collectors[i].code->measures_time ? running[i] : 0;
    return set;
}

void collectors_start(struct client *client)
{
    struct event_selection wanted[COUNT];
    size_t wanted_count = 0;
    for (size_t i = 0; i < COUNT; i++) {
        struct event_mask mask = events_of(&collectors[i], client);
        if (mask.keywords)
            wanted[wanted_count++] = (struct event_selection){mask.keywords, mask.verbose};
    }
    bool has_event_pipe = event_pipe_open(client, wanted, wanted_count);
    for (size_t i = 0; i < COUNT; i++) {
        if (settings_find(client->settings, collectors[i].setting).data)
            start(i, client, has_event_pipe);
    }
    list_event_takers();
    if (measuring_time() & client_bit(client))
        run_queue_start(client);
}

uint64_t collectors_poll(struct client *client)
{
    uint64_t next = UINT64_MAX;
    bool has_any = false;
    bool is_done = false;
    bool is_unfinished = false;
    for (size_t i = 0; i < COUNT; i++) {
        const struct collector *code = collectors[i].code;
        if (!(running[i] & client_bit(client)))
            continue;
        uint64_t wanted = code->poll ? code->poll(client) : UINT64_MAX;
        is_done |= wanted == COLLECTOR_DONE;
        is_unfinished |= code->is_unfinished && code->is_unfinished(client);
        next = wanted != COLLECTOR_DONE && wanted < next ? wanted : next;
        has_any = true;
    }
    return has_any && (!is_done || is_unfinished) ? next : COLLECTOR_DONE;
}

bool collectors_flush(void)
{
    bool drained = sampler_drain();
    drained &= events_drain(true);
    CALL_EACH(ALL_CLIENTS, flush);
    events_flush();
    return drained;
}

void collectors_checkpoint(client_set set)
{
    CALL_EACH(set, checkpoint);
}

void collectors_hold(struct definition_table *definitions)
{
    CALL_EACH(ALL_CLIENTS, hold, definitions);
}

void collectors_end_part(struct client *client)
{
    if (measuring_time() & client_bit(client))
        run_queue_write(client);
    CALL_EACH(client_bit(client), checkpoint);
    CALL_EACH(client_bit(client), end_part);
}

bool collectors_are_midway(const struct client *client)
{
    for (size_t i = 0; i < COUNT; i++) {
        if ((running[i] & client_bit(client)) && collectors[i].code->is_midway &&
            collectors[i].code->is_midway())
            return true;
    }
    return false;
}

void collectors_begin_part(struct client *client, uint64_t time)
{
    CALL_EACH(client_bit(client), begin_part, time);
}

void collectors_stop(client_set set)
{
    for (size_t i = 0; i < COUNT; i++)
        taking[i] &= ~set;
    list_event_takers();
    FOR_EACH_CLIENT (client, set)
        sampler_unsubscribe(client);
    FOR_EACH_CLIENT (client, set & measuring_time())
        run_queue_write(client);
    for (size_t i = 0; i < COUNT; i++) {
        FOR_EACH_CLIENT (client, running[i] & set) {
            if (collectors[i].code->finish)
                collectors[i].code->finish(client);
            if (collectors[i].code->stop)
                collectors[i].code->stop(client);
        }
    }
}

void collectors_unsubscribe(client_set set)
{
    for (size_t i = 0; i < COUNT; i++)
        running[i] &= ~set;
    events_unsubscribe(set);
    FOR_EACH_CLIENT (client, set)
        run_queue_stop(client);
}

void collectors_release(client_set set)
{
    for (size_t i = COUNT; i-- > 0;) {
        FOR_EACH_CLIENT (client, tried[i] & set) {
            if (collectors[i].code->release)
                collectors[i].code->release(client);
        }
        tried[i] &= ~set;
    }
}
