/*
 * Wall-clock time. Once a period every thread is looked at, and none is signalled for it. A waiting
 * thread gets the period for the stack that it waits in. A thread that is running, or is ready to,
 * is owed the period until its CPU timer next yields a stack.
 */
#include "agent/collectors/collector.h"
#include "agent/collectors/sample_log.h"
#include "agent/core/channel.h"
#include "agent/sampling/sampler.h"
#include "agent/sampling/waiting.h"
#include "agent/symbols/stacks.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/format/agent_protocol.h"
#include "shared/format/settings.h"
#include "shared/platform/linux/pages.h"

/* With very many threads, rounds are spaced out to take at most a tenth of one core. */
enum { MIN_PAUSE_PER_COST = 9 };

struct watched {
    uint32_t serial;
    uint64_t last_round;
    struct sighting seen;
    struct logged_sample waited; /* a run of periods in one stack */
    struct logged_sample owed;   /* its node is the thread's latest running stack */
};

static struct sample_log samples = {.kind = RECORD_WALL_SAMPLES};

static struct {
    struct watched *threads; /* by slot */
    uint32_t slots_used;
    struct buffer listing;
    uint64_t period;
    uint64_t origin;
    uint64_t periods_done;
    uint64_t next_round;
    uint64_t rounds;
    bool has_sampler; /* without it, running threads have no stacks */
} wall;

static void pay(struct logged_sample *sample)
{
    if (sample->periods)
        sample_log_add(&samples, *sample);
    sample->periods = 0;
}

/* For a thread that will yield no further stack. */
static void settle(struct watched *thread)
{
    if (thread->owed.periods && !thread->owed.node)
        thread->owed.node = stacks_unknown();
    pay(&thread->waited);
    pay(&thread->owed);
}

static void take_running_stack(const struct sample *sample, uint32_t thread_id, uint32_t node)
{
    struct watched *thread = &wall.threads[sample->thread_slot];
    if (thread->seen.thread == thread_id) {
        thread->owed.node = node;
        pay(&thread->owed);
    }
}

static void add_periods(struct logged_sample *sample, uint32_t thread, uint64_t now,
                        uint32_t periods)
{
    sample->thread = thread;
    sample->time = now;
    sample->periods += periods;
}

static void look_at(struct thread_listing listed, uint64_t now, uint32_t periods)
{
    struct watched *thread = &wall.threads[listed.slot];
    if (thread->serial != listed.serial) {
        settle(thread);
        *thread = (struct watched){.serial = listed.serial, .waited.state = STATE_WAITING};
        if (listed.slot >= wall.slots_used)
            wall.slots_used = listed.slot + 1;
    }
    thread->last_round = wall.rounds;
    waiting_look(listed, &thread->seen);
    if (thread->seen.kind == SEEN_RUNNING) {
        add_periods(&thread->owed, thread->seen.thread, now, periods);
    } else if (thread->seen.kind == SEEN_WAITING) {
        if (thread->waited.node != thread->seen.node)
            pay(&thread->waited);
        thread->waited.node = thread->seen.node;
        add_periods(&thread->waited, thread->seen.thread, now, periods);
    }
}

static uint64_t poll(void)
{
    uint64_t now = now_ns();
    if (now < wall.next_round)
        return wall.next_round;
    /* A late round stands for every period since the last one. */
    uint64_t periods = (now - wall.origin) / wall.period + 1 - wall.periods_done;
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    wall.periods_done += periods;
    wall.rounds++;
    /* Left until the next flush, the oldest waiting sample would be paid every period since. */
    sampler_drain();
    threads_list(&wall.listing);
    const struct thread_listing *listed = (const void *)wall.listing.data;
    for (size_t i = 0; i < wall.listing.size / sizeof(*listed); i++)
        look_at(listed[i], now, (uint32_t)periods);

    /* At a random point of the next period, as for CPU samples. */
    uint64_t rested =
        now_ns() + (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * MIN_PAUSE_PER_COST;
    wall.next_round = wall.origin + wall.periods_done * wall.period + hash_u64(now) % wall.period;
    if (wall.next_round < rested && wall.rounds > 1)
        wall.next_round = rested;
    return wall.next_round;
}

static const char *start(struct span value)
{
    uint64_t hz = settings_number(value);
    wall.threads = pages_reserve(MAX_THREADS * sizeof(*wall.threads));
    const char *failure = waiting_start();
    if (failure || !wall.threads)
        return failure ? failure : "The process is out of memory.";
    failure = sampler_subscribe(hz, take_running_stack);
    wall.has_sampler = !failure;
    if (failure)
        channel_note(failure);
    wall.period = NS_PER_S / (hz == 0 || hz > MAX_WALL_HZ ? MAX_WALL_HZ : hz);
    wall.origin = now_ns();
    wall.next_round = wall.origin + hash_u64(wall.origin) % wall.period;
    sample_log_write_rate(&samples, hz, wall.period);
    return NULL;
}

static void finish(void)
{
    for (uint32_t slot = 0; slot < wall.slots_used; slot++)
        settle(&wall.threads[slot]);
}

static void flush(void)
{
    for (uint32_t slot = 0; slot < wall.slots_used; slot++) {
        struct watched *thread = &wall.threads[slot];
        if (thread->last_round == wall.rounds && wall.has_sampler)
            pay(&thread->waited);
        else
            settle(thread);
    }
    stacks_flush();
    sample_log_flush(&samples, 0);
}

static void hold(struct definition_table *definitions)
{
    for (uint32_t slot = 0; slot < wall.slots_used; slot++) {
        definition_table_hold(definitions, DEFINITION_NODE, wall.threads[slot].seen.node);
        definition_table_hold(definitions, DEFINITION_NODE, wall.threads[slot].owed.node);
    }
}

static void release(void)
{
    pages_release(wall.threads, MAX_THREADS * sizeof(*wall.threads));
    buffer_free(&wall.listing);
    memset(&wall, 0, sizeof(wall));
    sample_log_clear(&samples);
    waiting_stop();
}

const struct collector wall_collector = {.setting = "wall",
                                         .start = start,
                                         .poll = poll,
                                         .finish = finish,
                                         .flush = flush,
                                         .release = release,
                                         .hold = hold};
