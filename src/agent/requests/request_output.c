#include "agent/requests/request_output.h"

#include "agent/requests/outgoing_calls.h"
#include "agent/requests/request_fields.h"
#include "agent/symbols/labels.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/format/settings.h"

enum { KINDS = RECORD_OUTGOING_CALLS - RECORD_REQUEST_COUNTS + 1 };

/* Until the flush, an entry's `labels` is its route, and its `name` is its call. */
static struct sums {
    struct idmap positions;
    struct buffer entries;
} counts, calls;

static client_set members;
static client_set wanting_ids;
static struct record_batch batches[MAX_CLIENTS][KINDS];
static uint64_t last_kept_id;

void request_output_join(const struct client *client)
{
    members |= client_bit(client);
    wanting_ids |= settings_find(client->settings, "no_ids").data ? 0 : client_bit(client);
    for (unsigned i = 0; i < KINDS; i++)
        batches[client->index][i] = (struct record_batch){.kind = RECORD_REQUEST_COUNTS + i};
}

void request_output_leave(const struct client *client)
{
    members &= ~client_bit(client);
    wanting_ids &= ~client_bit(client);
    for (unsigned i = 0; i < KINDS; i++)
        record_batch_free(&batches[client->index][i]);
}

static void write_entry(enum record_kind kind, const void *entry)
{
    FOR_EACH_CLIENT (client, members)
        record_batch_add(&batches[client->index][kind - RECORD_REQUEST_COUNTS], entry);
}

static uint32_t labels_of(uint32_t route, struct trace_ids ids)
{
    static const struct route_text unknown = {sizeof(ROUTE_UNKNOWN) - 1, u"" ROUTE_UNKNOWN};
    if (route == ROUTE_OF_NO_REQUEST)
        return 0;
    const struct route_text *text = known_routes_at(route);
    return labels_intern_request(
        &(struct request_labels){.ids = ids, .route = text ? *text : unknown});
}

/* Returns NULL if memory has run out. A new sum is all zeros. */
static void *find_sum(struct sums *sums, uint32_t route, uint32_t bucket, uint32_t detail,
                      size_t size)
{
    uint64_t key = (uint64_t)(route + 1) << 32 | bucket << 16 | detail;
    uint64_t position = idmap_get(&sums->positions, key);
    if (position)
        return sums->entries.data + position - 1;
    position = sums->entries.size;
    uint8_t *added = buffer_extend(&sums->entries, size);
    if (!added)
        return NULL;
    idmap_put(&sums->positions, key, position + 1);
    return memset(added, 0, size);
}

void request_output_count(uint32_t route, const struct recorded_request_count *count)
{
    struct recorded_request_count *sum =
        find_sum(&counts, route, count->bucket, count->flags, sizeof(*sum));
    if (!sum)
        return;
    sum->labels = route;
    sum->bucket = count->bucket;
    sum->flags = count->flags;
    sum->count += count->count;
    sum->longest = count->longest > sum->longest ? count->longest : sum->longest;
    sum->elapsed += count->elapsed;
    sum->paused += count->paused;
    sum->allocated += count->allocated;
}

void request_output_calls(uint32_t route, uint32_t bucket, struct call_count made,
                          bool is_of_request)
{
    struct recorded_outgoing_calls *sum = find_sum(&calls, route, bucket, made.call, sizeof(*sum));
    if (!sum)
        return;
    sum->labels = route;
    sum->bucket = bucket;
    sum->name = made.call;
    sum->node = made.node ? made.node : sum->node;
    sum->count += made.count;
    sum->requests += is_of_request;
    sum->most = is_of_request && made.count > sum->most ? made.count : sum->most;
}

/* `entry` is as in the sums. */
static void write_calls(struct recorded_outgoing_calls entry)
{
    entry.labels = labels_of(entry.labels, (struct trace_ids){0});
    entry.kind = outgoing_call_kind((uint16_t)entry.name);
    entry.name = outgoing_call_name((uint16_t)entry.name);
    if (entry.name)
        write_entry(RECORD_OUTGOING_CALLS, &entry);
}

void request_output_notes(struct request_notes *notes, uint32_t bucket, uint32_t flags)
{
    const struct request_step *steps = (const void *)notes->steps.data;
    size_t count = notes->steps.size / sizeof(*steps);
    uint32_t labels = count ? labels_of(notes->route, (struct trace_ids){0}) : 0;
    for (const struct request_step *step = steps; step < steps + count; step++) {
        if (step->state == REQUEST_PAUSED && !notes->kept_id)
            continue;
        write_entry(RECORD_REQUEST_SAMPLES,
                    &(struct recorded_request_sample){
                        .time = step->time,
                        .weight = step->weight,
                        .length = step->length,
                        .request = notes->kept_id,
                        .labels = labels,
                        .bucket = bucket,
                        .node = step->node,
                        .call = outgoing_call_name(step->call),
                        .call_kind = (uint8_t)outgoing_call_kind(step->call),
                        .state = step->state,
                        .reason = step->reason,
                        .flags = (uint8_t)(step->flags | flags),
                    });
    }
    const struct call_count *made = (const void *)notes->calls.data;
    for (size_t i = 0; i < notes->calls.size / sizeof(*made); i++) {
        request_output_calls(notes->route, bucket, made[i], notes->route != ROUTE_OF_NO_REQUEST);
        if (notes->kept_id)
            write_calls((struct recorded_outgoing_calls){.time = now_ns(),
                                                         .request = notes->kept_id,
                                                         .labels = notes->route,
                                                         .bucket = bucket,
                                                         .name = made[i].call,
                                                         .node = made[i].node,
                                                         .count = made[i].count,
                                                         .requests = 1,
                                                         .most = made[i].count});
    }
    buffer_recycle(&notes->steps);
    buffer_recycle(&notes->calls);
}

void request_output_kept(struct request_notes *notes, struct recorded_request request)
{
    notes->kept_id = notes->kept_id ? notes->kept_id : ++last_kept_id;
    request.id = notes->kept_id;
    request.labels = labels_of(notes->route, wanting_ids ? notes->ids : (struct trace_ids){0});
    write_entry(RECORD_KEPT_REQUESTS, &request);
}

static void clear_sums(struct sums *sums)
{
    idmap_free(&sums->positions);
    buffer_free(&sums->entries);
}

void request_output_write_sums(uint64_t now)
{
    struct recorded_request_count *count = (void *)counts.entries.data;
    for (size_t i = 0; i < counts.entries.size / sizeof(*count); i++) {
        count[i].time = now;
        count[i].labels = labels_of(count[i].labels, (struct trace_ids){0});
        write_entry(RECORD_REQUEST_COUNTS, &count[i]);
    }
    struct recorded_outgoing_calls *made = (void *)calls.entries.data;
    for (size_t i = 0; i < calls.entries.size / sizeof(*made); i++) {
        made[i].time = now;
        write_calls(made[i]);
    }
    request_output_clear();
}

void request_output_flush(void)
{
    FOR_EACH_CLIENT (client, members) {
        for (unsigned i = 0; i < KINDS; i++)
            client_write_batch(client, &batches[client->index][i]);
    }
}

void request_output_hold(struct definition_table *definitions)
{
    const struct recorded_outgoing_calls *made = (const void *)calls.entries.data;
    for (size_t i = 0; i < calls.entries.size / sizeof(*made); i++)
        definition_table_hold(definitions, DEFINITION_NODE, made[i].node);
}

void request_output_clear(void)
{
    clear_sums(&counts);
    clear_sums(&calls);
}
