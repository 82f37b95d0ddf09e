#include "agent/collectors/memory/sampled_live_objects.h"

#include "agent/core/callback_guard.h"
#include "agent/events/events.h"
#include "agent/events/survivals.h"
#include "shared/base/clock.h"
#include "shared/platform/pages.h"

#define SURVIVORS_INTERVAL_NS NS_PER_S

/* That is some 25 GB of objects. */
enum { MAX_SAMPLES = 1 << 18 };

struct birth {
    ObjectHandleID handle;
    struct aggregate_key key;
    uint64_t time;
    uint64_t bytes;
    uint64_t size;
    bool is_old;
};

struct sample {
    ObjectHandleID handle;
    uint64_t birth;
    uint64_t bytes;
    uint32_t objects;
    struct alloc_site place;
    bool is_old;
    uint8_t clients; /* those that were there when the object was allocated */
};

_Static_assert(MAX_CLIENTS <= 8, "a sample has a bit for each client");

static _Atomic client_set running;
static atomic_uint handles;
static uint64_t joined_at[MAX_CLIENTS];

/* The first `survivors` have been through a collection. */
static struct {
    struct sample *all;
    uint32_t count;
    uint32_t survivors;
    uint64_t last_sweep;
    uint64_t last_full_sweep;
    uint64_t last_full_collection;
} samples;

/* A young collection can come and go during a background one, so two may be under way. */
static struct {
    _Atomic uint64_t started[2]; /* these go by whether it is of generation 2 */
    _Atomic uint64_t judged_until[2];
    _Atomic uint64_t last_end;
} collections;

static void drop(ObjectHandleID handle)
{
    CLR(DestroyHandle, handle);
    handles--;
}

static void read_birth(const void *content)
{
    const struct birth *birth = content;
    if (!running) {
        drop(birth->handle);
        return;
    }
    /* Rounding at random keeps sums of large objects, which each stand for one or two, true. */
    uint64_t objects = (birth->bytes + hash_u64(birth->time) % birth->size) / birth->size;
    samples.all[samples.count++] = (struct sample){
        birth->handle, birth->time,     birth->bytes, (uint32_t)objects, alloc_site_of(&birth->key),
        birth->is_old, (uint8_t)running};
}

void sampled_live_objects_add(ObjectID object, uint64_t size, bool is_old,
                              const struct event_aggregate *aggregate)
{
    ObjectHandleID handle;
    if (!running)
        return;
    if (++handles > MAX_SAMPLES ||
        FAILED(CLR(CreateHandle, object, COR_PRF_HANDLE_TYPE_WEAK, &handle))) {
        handles--;
        event_queue_lost++;
        return;
    }
    struct birth *birth = event_queue_reserve(read_birth, sizeof(*birth), 0);
    if (birth) {
        *birth = (struct birth){handle, aggregate->key, aggregate->time, aggregate->amount,
                                size,   is_old};
        event_queue_commit(birth);
    } else {
        drop(handle);
        event_queue_lost++;
    }
}

void sampled_live_objects_note_collection(uint64_t start, bool is_full)
{
    for (int old = 0; old <= is_full; old++) {
        if (collections.judged_until[old] < start)
            collections.judged_until[old] = start;
    }
    collections.last_end = now_ns();
}

void sampled_live_objects_take_event(struct runtime_event event)
{
    if (event.id != EVENT_GC_START && event.id != EVENT_GC_END)
        return;
    struct event_value generation;
    runtime_event_read(event, "Depth", &generation);
    bool is_full = generation.number >= COR_PRF_GC_GEN_2;
    if (event.id == EVENT_GC_START)
        collections.started[is_full] = now_ns();
    else
        sampled_live_objects_note_collection(collections.started[is_full], is_full);
}

static void write_fate(client_set set, const struct sample *sample, enum aggregate_kind kind,
                       uint64_t time)
{
    survivals_write(set & sample->clients, sample->place,
                    &(struct fate){kind, 1, time, sample->birth, sample->objects, sample->bytes});
}

static bool has_died(const struct sample *sample)
{
    ObjectID object = 0;
    if (FAILED(CLR(GetObjectIDFromHandle, sample->handle, &object)) || object)
        return false;
    drop(sample->handle);
    return true;
}

static void sweep_survivors(uint64_t time)
{
    for (uint32_t i = samples.survivors; i-- > 0;) {
        if (has_died(&samples.all[i])) {
            write_fate(running, &samples.all[i], AGGREGATE_DEATH, time);
            samples.all[i] = samples.all[--samples.survivors];
            samples.all[samples.survivors] = samples.all[--samples.count];
        }
    }
}

static void sweep_the_young(uint64_t time)
{
    const uint64_t judged_until[] = {collections.judged_until[0], collections.judged_until[1]};
    struct fate dead[MAX_CLIENTS];
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        dead[i] = (struct fate){.kind = AGGREGATE_EARLY_DEATH, .time = time, .birth = time};
    for (uint32_t i = samples.survivors; i < samples.count;) {
        struct sample sample = samples.all[i];
        if (has_died(&sample)) {
            FOR_EACH_CLIENT (client, sample.clients) {
                dead[client->index].samples++;
                dead[client->index].objects += sample.objects;
                dead[client->index].bytes += sample.bytes;
            }
            samples.all[i] = samples.all[--samples.count];
            continue;
        }
        if (sample.birth < judged_until[sample.is_old]) {
            write_fate(running, &sample, AGGREGATE_SURVIVAL, time);
            samples.all[i] = samples.all[samples.survivors];
            samples.all[samples.survivors++] = sample;
        }
        i++;
    }
    /* It tells a collection that nothing outlived from no collection at all. */
    FOR_EACH_CLIENT (client, running) {
        if (time > joined_at[client->index] || dead[client->index].samples)
            survivals_write(client_bit(client), (struct alloc_site){0}, &dead[client->index]);
    }
}

static void write_full_collection(uint64_t time)
{
    FOR_EACH_CLIENT (client, running) {
        if (time > samples.last_full_collection && time > joined_at[client->index])
            aggregate_encode_at(
                client_bit(client),
                &(struct event_aggregate){.key.kind = AGGREGATE_FULL_COLLECTION, .time = time}, 0);
    }
    samples.last_full_collection = time;
}

static void sweep(bool all)
{
    uint64_t end = collections.last_end;
    uint64_t now = now_ns();
    if (all ||
        (end > samples.last_full_sweep && now - samples.last_full_sweep > SURVIVORS_INTERVAL_NS)) {
        uint64_t full = collections.judged_until[true];
        sweep_survivors(end);
        write_full_collection(full);
        samples.last_full_sweep = now;
    }
    if (all || end > samples.last_sweep) {
        sweep_the_young(end);
        samples.last_sweep = now;
    }
}

void sampled_live_objects_sweep(void)
{
    if (running)
        sweep(false);
}

void sampled_live_objects_finish(const struct client *client)
{
    sweep(true);
    uint64_t now = now_ns();
    for (uint32_t i = samples.survivors; i < samples.count; i++)
        write_fate(client_bit(client), &samples.all[i], AGGREGATE_UNJUDGED, now);
}

void sampled_live_objects_repeat(const struct client *client, uint64_t time)
{
    for (uint32_t i = 0; i < samples.survivors; i++)
        write_fate(client_bit(client), &samples.all[i], AGGREGATE_EARLIER_SURVIVAL, time);
}

void sampled_live_objects_hold(struct definition_table *definitions)
{
    for (uint32_t i = 0; i < samples.count; i++)
        alloc_site_hold(samples.all[i].place, definitions);
}

bool sampled_live_objects_start(const struct client *client)
{
    if (!running) {
        memset(&collections, 0, sizeof(collections));
        samples.all = pages_reserve(MAX_SAMPLES * sizeof(*samples.all));
    }
    joined_at[client->index] = now_ns();
    running |= samples.all ? client_bit(client) : 0;
    return samples.all;
}

void sampled_live_objects_stop(const struct client *client)
{
    running &= ~client_bit(client);
    uint32_t kept = 0;
    uint32_t survivors = 0;
    for (uint32_t i = 0; i < samples.count; i++) {
        samples.all[i].clients &= (uint8_t)running;
        if (!samples.all[i].clients) {
            drop(samples.all[i].handle);
            continue;
        }
        survivors += i < samples.survivors;
        samples.all[kept++] = samples.all[i];
    }
    samples.count = kept;
    samples.survivors = survivors;
    if (running)
        return;
    pages_release(samples.all, MAX_SAMPLES * sizeof(*samples.all));
    memset(&samples, 0, sizeof(samples));
}

static void drop_if_birth(const void *content)
{
    const struct event_queue_entry *entry = content;
    if (entry->read == read_birth)
        read_birth(entry->content);
}

/* While the session goes on, its next drain drops the handles that are still queued. */
void sampled_live_objects_release(void)
{
    if (handles && events_ready && !callback_guard.open)
        ring_drain(&event_queue, drop_if_birth);
}
