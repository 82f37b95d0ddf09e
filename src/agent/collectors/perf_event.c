/* Which code causes an event that the processor or the kernel counts, such as a cache miss. */
#include "agent/collectors/collector.h"
#include "agent/sampling/counted_events.h"
#include "agent/symbols/definitions.h"
#include "shared/base/clock.h"
#include "shared/format/record_encoder.h"
#include "shared/format/settings.h"

#define DRAIN_INTERVAL_NS (20 * NS_PER_MS)

static struct event_client {
    struct counted_events *events;
    uint32_t name;
    uint64_t next_drain;
} all[MAX_CLIENTS];

static struct span name_of(uint64_t event)
{
    const char *name = COUNTED_EVENT_NAMES;
    for (; event > 1; event--)
        name = strchr(name, ' ') + 1;
    return (struct span){(const uint8_t *)name, strcspn(name, " ")};
}

static const char *start(struct client *client, struct span value)
{
    struct event_client *own = &all[client->index];
    uint64_t event = settings_number(value);
    *own = (struct event_client){0};
    if (!event || event >= COUNTED_EVENTS_END)
        return "The perf event is not recorded: the agent does not know it.";
    own->name = definitions_write_name(0, name_of(event));
    return counted_events_open((enum counted_event)event, &own->events);
}

static void add_sample(struct counted_sample sample, void *context)
{
    const struct client *client = context;
    aggregate_encode_with(
        client_bit(client),
        &(struct event_aggregate){
            .key.kind = AGGREGATE_COUNTED_EVENT, .time = sample.time, .count = sample.count},
        (struct aggregate_ids){
            .thread = sample.thread, .node = sample.node, .subject = all[client->index].name});
}

static void drain(struct client *client)
{
    struct event_client *own = &all[client->index];
    own->next_drain = now_ns() + DRAIN_INTERVAL_NS;
    struct counted_losses losses = counted_events_drain(own->events, add_sample, client);
    if (losses.samples)
        record_write_fields(&client->out, RECORD_EVENTS_LOST,
                            &(struct number_record){losses.samples});
    if (losses.has_missed_threads)
        clients_warn_once(
            client_bit(client),
            "The perf event's figures are too low. It misses a thread's first 20 ms, "
            "and covers at most 64 threads, or as many as `ulimit -l` has 260 KB for.");
}

static uint64_t poll(struct client *client)
{
    if (now_ns() >= all[client->index].next_drain)
        drain(client);
    return all[client->index].next_drain;
}

static void release(struct client *client)
{
    counted_events_close(all[client->index].events);
    all[client->index].events = NULL;
}

static void hold(struct client *client, struct definition_table *definitions)
{
    definition_table_hold(definitions, DEFINITION_NAME, all[client->index].name);
}

const struct collector perf_event_collector = {
    .start = start, .poll = poll, .finish = drain, .release = release, .hold = hold};
