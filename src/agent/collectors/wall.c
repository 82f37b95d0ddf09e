/*
 * Wall-clock time. Once a period, a round checks the state of every thread, without signalling any.
 * A waiting thread gets the period for the stack that it waits in. A running thread's periods are
 * pending until its CPU timer next yields a stack.
 *
 * The rounds follow the fastest client. A slower one uses the first round after its own due time.
 */
#include "agent/collectors/collector.h"
#include "agent/collectors/sample_log.h"
#include "agent/sampling/deferred_waits.h"
#include "agent/sampling/observed_threads.h"
#include "agent/sampling/sampler.h"
#include "agent/symbols/stacks.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/format/settings.h"
#include "shared/platform/pages.h"

/* With very many threads, rounds are spaced out to take at most a tenth of one core. */
enum { MIN_PAUSE_PER_COST = 9 };

/* What one client has yet to be given of one thread. */
struct thread_account {
    uint32_t serial;
    uint64_t last_round;
    struct recorded_sample waited;  /* a run of periods in one stack */
    struct recorded_sample pending; /* its node is the thread's latest running stack */
};

static struct wall_client {
    struct record_batch samples;
    struct thread_account *threads; /* by slot */
    uint64_t period;
    uint64_t periods_done;
    uint64_t last_round;
} all[MAX_CLIENTS];

static struct {
    client_set clients;
    client_set with_sampler; /* for the others, running threads have no stacks */
    struct observed_threads threads;
    uint64_t origin; /* all clients count periods from here, so equal rates share every round */
    uint64_t rested_at;
    uint64_t rounds;
} wall;

static void write_run(struct wall_client *client, struct recorded_sample *run)
{
    if (run->periods)
        record_batch_add(&client->samples, run);
    run->periods = 0;
}

/* For a thread that will yield no further stack. */
static void settle(struct wall_client *client, struct thread_account *thread)
{
    if (thread->pending.periods && !thread->pending.node)
        thread->pending.node = stacks_unknown();
    write_run(client, &thread->waited);
    write_run(client, &thread->pending);
}

static void take_running_stack(struct client *client, const struct sample *sample,
                               struct sample_ids ids)
{
    struct thread_account *thread = &all[client->index].threads[sample->thread_slot];
    const struct observed_thread *seen = &wall.threads.by_slot[sample->thread_slot];
    if (ids.node && seen->seen.thread == ids.thread && seen->serial == thread->serial) {
        thread->pending.node = ids.node;
        thread->pending.labels = ids.labels;
        write_run(&all[client->index], &thread->pending);
    }
}

static void take_deferred_wait(const struct deferred_wait *wait, struct sample_ids ids)
{
    FOR_EACH_CLIENT (client, wall.with_sampler)
        write_run(&all[client->index], &(struct recorded_sample){wait->time, ids.thread, ids.node,
                                                                 wait->periods[client->index],
                                                                 STATE_WAITING, ids.labels});
}

/* Returns false unless the thread's stack has yet to get its callers from a collection. */
static bool add_deferred_periods(const struct client *client, uint32_t slot, uint64_t now,
                                 uint32_t periods)
{
    uint64_t gate_state = wall.threads.by_slot[slot].seen.closed_gate;
    struct deferred_wait *wait = gate_state && (wall.with_sampler & client_bit(client))
                                     ? deferred_waits_find((struct deferred_key){gate_state, slot})
                                     : NULL;
    if (wait) {
        wait->time = now;
        wait->periods[client->index] += periods;
    }
    return wait;
}

static void add_periods(const struct client *whose, uint32_t slot, uint64_t now, uint32_t periods)
{
    struct wall_client *client = &all[whose->index];
    struct thread_account *thread = &client->threads[slot];
    const struct thread_observation *seen = &wall.threads.by_slot[slot].seen;
    if (thread->serial != wall.threads.by_slot[slot].serial) {
        settle(client, thread);
        *thread = (struct thread_account){.serial = wall.threads.by_slot[slot].serial,
                                          .waited.state = STATE_WAITING};
    }
    thread->last_round = wall.rounds;
    if (seen->kind == SEEN_GONE)
        return;
    if (seen->kind == SEEN_WAITING && add_deferred_periods(whose, slot, now, periods)) {
        write_run(client, &thread->waited);
        return;
    }
    if (seen->kind == SEEN_WAITING) {
        if (thread->waited.node != seen->node || thread->waited.labels != seen->labels)
            write_run(client, &thread->waited);
        thread->waited.node = seen->node;
        thread->waited.labels = seen->labels;
    }
    struct recorded_sample *run = seen->kind == SEEN_WAITING ? &thread->waited : &thread->pending;
    run->thread = seen->thread;
    run->time = now;
    run->periods += periods;
}

/* At a random point of the client's next period, as for CPU samples. */
static uint64_t due_time(const struct wall_client *client)
{
    return wall.origin + client->periods_done * client->period +
           hash_u64(wall.origin + client->periods_done) % client->period;
}

static uint64_t next_round(void)
{
    const struct wall_client *fastest = NULL;
    FOR_EACH_CLIENT (client, wall.clients) {
        const struct wall_client *each = &all[client->index];
        if (!fastest || each->period < fastest->period ||
            (each->period == fastest->period && each->periods_done < fastest->periods_done))
            fastest = each;
    }
    uint64_t due = fastest ? due_time(fastest) : UINT64_MAX;
    return due > wall.rested_at ? due : wall.rested_at;
}

static uint64_t poll(struct client *unused)
{
    (void)unused;
    uint64_t now = now_ns();
    if (now < next_round())
        return next_round();
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    wall.rounds++;
    /* Drain now, or the oldest queued sample would receive all the time that is pending. */
    sampler_drain();
    const struct thread_listing *listed;
    size_t count = observed_threads_update(&wall.threads, wall.with_sampler, &listed);
    FOR_EACH_CLIENT (each, wall.clients) {
        struct wall_client *client = &all[each->index];
        if (now < due_time(client))
            continue;
        /* A late round stands for every period since the last one. */
        uint64_t periods = (now - wall.origin) / client->period + 1 - client->periods_done;
        client->periods_done += periods;
        client->last_round = wall.rounds;
        for (size_t i = 0; i < count; i++)
            add_periods(each, listed[i].slot, now, (uint32_t)periods);
    }
    uint64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    /* The first round has to name all code, so it says nothing of what the next will cost. */
    wall.rested_at = wall.rounds > 1 ? now_ns() + cost * MIN_PAUSE_PER_COST : 0;
    return next_round();
}

static const char *start(struct client *client, struct span value)
{
    uint64_t hz = settings_number(value);
    struct wall_client *own = &all[client->index];
    *own =
        (struct wall_client){.samples = {.kind = RECORD_WALL_SAMPLES},
                             .threads = pages_reserve(MAX_THREADS * sizeof(*own->threads)),
                             .period = NS_PER_S / (hz == 0 || hz > MAX_WALL_HZ ? MAX_WALL_HZ : hz)};
    bool has_table = observed_threads_reserve(&wall.threads);
    const char *failure = waiting_start();
    if (failure || !has_table || !own->threads)
        return failure ? failure : "The process is out of memory.";
    failure = sampler_subscribe(client, (struct sampling_wish){.hz = hz}, take_running_stack);
    wall.with_sampler |= failure ? 0 : client_bit(client);
    deferred_waits_visitor = take_deferred_wait;
    if (failure)
        client_note(client, failure);
    uint64_t now = now_ns();
    wall.origin = wall.clients ? wall.origin : now;
    own->periods_done = (now - wall.origin) / own->period;
    own->periods_done += due_time(own) < now;
    wall.clients |= client_bit(client);
    record_write_fields(&client->out, RECORD_WALL_RATE, &(struct rate_record){hz, own->period});
    return NULL;
}

static void finish(struct client *client)
{
    struct wall_client *own = &all[client->index];
    for (uint32_t slot = 0; slot < wall.threads.slots_used; slot++)
        settle(own, &own->threads[slot]);
}

static void stop(struct client *client)
{
    wall.clients &= ~client_bit(client);
    wall.with_sampler &= ~client_bit(client);
    waiting_stop();
    if (wall.clients)
        return;
    observed_threads_free(&wall.threads);
    memset(&wall, 0, sizeof(wall));
}

static void flush(struct client *client)
{
    struct wall_client *own = &all[client->index];
    for (uint32_t slot = 0; slot < wall.threads.slots_used; slot++) {
        struct thread_account *thread = &own->threads[slot];
        if (thread->last_round == own->last_round && (wall.with_sampler & client_bit(client)))
            write_run(own, &thread->waited);
        else
            settle(own, thread);
    }
    sample_log_flush(client, &own->samples, 0);
}

static void hold(struct client *client, struct definition_table *definitions)
{
    const struct thread_account *accounts = all[client->index].threads;
    for (uint32_t slot = 0; slot < wall.threads.slots_used; slot++) {
        definition_table_hold(definitions, DEFINITION_NODE, wall.threads.by_slot[slot].seen.node);
        definition_table_hold(definitions, DEFINITION_NODE, accounts[slot].pending.node);
        definition_table_hold(definitions, DEFINITION_LABEL_SET,
                              wall.threads.by_slot[slot].seen.labels);
        definition_table_hold(definitions, DEFINITION_LABEL_SET, accounts[slot].pending.labels);
        definition_table_hold(definitions, DEFINITION_THREAD, accounts[slot].pending.thread);
    }
}

static void release(struct client *client)
{
    struct wall_client *own = &all[client->index];
    pages_release(own->threads, MAX_THREADS * sizeof(*own->threads));
    record_batch_free(&own->samples);
}

const struct collector wall_collector = {
    .measures_time = true,
    .start = start,
    .poll = poll,
    .flush = flush,
    .finish = finish,
    .stop = stop,
    .release = release,
    .hold = hold,
};
