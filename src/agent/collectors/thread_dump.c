/*
 * One stack for each thread, written as a wall-clock sample; then the recording ends. A waiting
 * thread is read where it lies, and a running one is caught by its CPU timer. Last come the owners
 * of the locks that threads wait for.
 */
#include "agent/collectors/collector.h"
#include "agent/collectors/sample_log.h"
#include "agent/sampling/lock_owners.h"
#include "agent/sampling/monitors.h"
#include "agent/sampling/sampler.h"
#include "agent/sampling/waiting.h"
#include "agent/symbols/catch_up.h"
#include "agent/symbols/stacks.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/platform/os_thread.h"

#define RETRY_NS (2 * NS_PER_MS)
#define PATIENCE_NS (500 * NS_PER_MS)

enum { EVERY_TICK_HZ = 1000 };

struct sleeper {
    pid_t tid;
    uint64_t cpu_time;
    struct lock_holding awaited;
};

static struct thread_dump {
    struct record_batch samples;
    struct buffer listing;
    struct idmap pending; /* the threads that have no stack yet, by slot plus one */
    struct buffer sleepers;
    uint64_t deadline;
    uint64_t finds;
    uint64_t last_find_time;
} dumps[MAX_CLIENTS];

static void answer(struct thread_dump *dump, uint32_t slot, struct recorded_sample sample)
{
    if (idmap_remove(&dump->pending, slot + 1))
        record_batch_add(&dump->samples, &sample);
}

static uint64_t count_finds(void)
{
    return catch_up_finds() + frame_roles_version;
}

static void take_running_stack(struct client *client, const struct sample *sample,
                               struct sample_ids ids)
{
    struct thread_dump *dump = &dumps[client->index];
    /* A walk that met new code had to guess its way past. The next one will not have to. */
    if (dump->finds != count_finds()) {
        dump->finds = count_finds();
        dump->last_find_time = now_ns();
    }
    if (ids.node && sample->time > dump->last_find_time)
        answer(dump, sample->thread_slot,
               (struct recorded_sample){sample->time, ids.thread, ids.node, 1, STATE_RUNNING,
                                        ids.labels});
}

static void look_at(struct thread_dump *dump, struct thread_listing thread, bool out_of_time)
{
    struct thread_observation seen = {0};
    waiting_observe(thread, &seen, false);
    /* Once the collection has ended, we can read its async callers too. */
    if (seen.kind == SEEN_WAITING && seen.closed_gate && !out_of_time)
        return;
    if (seen.kind == SEEN_WAITING)
        buffer_add(&dump->sleepers, &(struct sleeper){.tid = thread.tid, .cpu_time = seen.cpu_time},
                   sizeof(struct sleeper));
    if (seen.kind == SEEN_GONE)
        idmap_remove(&dump->pending, thread.slot + 1);
    else if (seen.kind == SEEN_WAITING)
        answer(dump, thread.slot,
               (struct recorded_sample){now_ns(), seen.thread, seen.node, 1, STATE_WAITING,
                                        seen.labels});
    else if (out_of_time)
        answer(
            dump, thread.slot,
            (struct recorded_sample){now_ns(), seen.thread, stacks_unknown(), 1, STATE_RUNNING, 0});
}

static uint64_t poll(struct client *client)
{
    struct thread_dump *dump = &dumps[client->index];
    sampler_drain();
    bool out_of_time = now_ns() > dump->deadline;
    const struct thread_listing *listed = (const void *)dump->listing.data;
    for (size_t i = 0; i < dump->listing.size / sizeof(*listed); i++) {
        if (idmap_get(&dump->pending, listed[i].slot + 1))
            look_at(dump, listed[i], out_of_time);
    }
    return dump->pending.count ? now_ns() + RETRY_NS : COLLECTOR_DONE;
}

static const char *start(struct client *client, struct span value)
{
    struct thread_dump *dump = &dumps[client->index];
    *dump = (struct thread_dump){.samples = {.kind = RECORD_WALL_SAMPLES}};
    (void)value;
    const char *failure = waiting_start();
    if (failure)
        return failure;
    failure =
        sampler_subscribe(client, (struct sampling_wish){.hz = EVERY_TICK_HZ}, take_running_stack);
    if (failure)
        client_note(client, failure);
    threads_list(&dump->listing);
    const struct thread_listing *listed = (const void *)dump->listing.data;
    for (size_t i = 0; i < dump->listing.size / sizeof(*listed); i++)
        idmap_put(&dump->pending, listed[i].slot + 1, true);
    dump->deadline = now_ns() + PATIENCE_NS;
    dump->finds = count_finds();
    record_write_fields(&client->out, RECORD_WALL_RATE, &(struct rate_record){1, NS_PER_S});
    return NULL;
}

/*
 * A wait counts only if its thread slept from before the first owner was read until after the last.
 * So the waits were all there at once, and a cycle among them is a deadlock.
 */
static void finish(struct client *client)
{
    struct thread_dump *dump = &dumps[client->index];
    struct sleeper *first = (void *)dump->sleepers.data;
    size_t count = dump->sleepers.size / sizeof(*first);
    if (monitors_are_managed())
        monitors_start();
    for (size_t i = 0; i < count; i++) {
        if (!lock_owner_find(first[i].tid, &first[i].awaited))
            first[i].awaited.owner = 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (!first[i].awaited.owner || os_thread_cpu_ns(first[i].tid) != first[i].cpu_time)
            continue;
        uint32_t waiter = threads_define_tid(first[i].tid);
        uint32_t owner = threads_define_tid(first[i].awaited.owner);
        if (!waiter || !owner)
            continue;
        record_write_fields(&client->out, RECORD_LOCK_OWNER,
                            &(struct recorded_lock_owner){waiter, owner, first[i].awaited.kind});
    }
}

static void flush(struct client *client)
{
    struct thread_dump *dump = &dumps[client->index];
    sample_log_flush(client, &dump->samples, 0);
}

static void release(struct client *client)
{
    struct thread_dump *dump = &dumps[client->index];
    buffer_free(&dump->listing);
    buffer_free(&dump->sleepers);
    idmap_free(&dump->pending);
    record_batch_free(&dump->samples);
    waiting_stop();
}

const struct collector thread_dump_collector = {
    .start = start,
    .poll = poll,
    .finish = finish,
    .flush = flush,
    .release = release,
};
