#include "agent/sampling/sampler.h"

#include "agent/async/deferred.h"
#include "agent/core/heap_gate.h"
#include "agent/core/threads.h"
#include "agent/sampling/deferred_waits.h"
#include "agent/sampling/sample_source.h"
#include "agent/sampling/samples.h"
#include "shared/base/clock.h"
#include "shared/platform/pages.h"

/* A sample waits at most this long for the end of the collection that it was taken in. */
#define MAX_DEFERRAL_NS (10 * NS_PER_S)

struct subscription {
    struct client *client;
    struct sampling_plan plan;
    sample_visitor *visit;
};

static struct {
    struct sampling_plan plan; /* its period is zero while the source is stopped */
    const char *failure;       /* why the source did not start the last time */
    struct buffer subscriptions;
    client_set clients;
    struct sample_scratch *scratch;
    bool must_deliver_all;
} sampler;

#define FOR_EACH_SUBSCRIPTION(each)                                         \
    for (struct subscription * (each) = (void *)sampler.subscriptions.data; \
         (uint8_t *)(each) < sampler.subscriptions.data + sampler.subscriptions.size; (each)++)

static void start_source(struct sampling_plan plan)
{
    static const struct thread_observer observer = {
        sample_source_add_thread, sample_source_remove_thread, sample_source_include_own_thread};
    sampler.failure = sample_source_start(plan);
    if (sampler.failure)
        return;
    sampler.plan = plan;
    threads_observe(&observer);
}

static void stop_source(void)
{
    threads_unobserve();
    sample_source_stop();
    sampler.plan = (struct sampling_plan){0};
}

uint64_t sampler_period_for(struct sampling_wish wish)
{
    uint64_t shortest = wish.may_be_costly ? sample_source_shortest_period()
                                           : sample_source_shortest_cheap_period();
    return wish.hz && NS_PER_S / wish.hz > shortest ? NS_PER_S / wish.hz : shortest;
}

/*
 * A source counts time in periods, so we restart it for a new period. That loses no time on
 * average, because a thread's first sample comes at a random point of its first period.
 */
static void follow_fastest_subscriber(void)
{
    struct sampling_plan plan = {.period_ns = UINT64_MAX};
    FOR_EACH_SUBSCRIPTION (each) {
        if (each->plan.period_ns < plan.period_ns)
            plan.period_ns = each->plan.period_ns;
        plan.tells_kernel_time |= each->plan.tells_kernel_time;
    }
    if (plan.period_ns == sampler.plan.period_ns &&
        plan.tells_kernel_time == sampler.plan.tells_kernel_time)
        return;
    stop_source();
    if (sampler.clients)
        start_source(plan);
}

static void remove_subscriptions(const struct client *client, sample_visitor *only)
{
    struct subscription *kept = (void *)sampler.subscriptions.data;
    sampler.clients = 0;
    FOR_EACH_SUBSCRIPTION (each) {
        if (each->client == client && (!only || each->visit == only))
            continue;
        sampler.clients |= client_bit(each->client);
        *kept++ = *each;
    }
    buffer_truncate(&sampler.subscriptions, (size_t)((uint8_t *)kept - sampler.subscriptions.data));
}

static void drain_all(void)
{
    sampler.must_deliver_all = true;
    sampler_drain();
    sampler.must_deliver_all = false;
}

const char *sampler_subscribe(struct client *client, struct sampling_wish wish,
                              sample_visitor *visit)
{
    /* We check for each subscriber, since the application may have changed its restrictions. */
    const char *failure = sample_source_check();
    if (failure)
        return failure;
    /* We drain first, so that the new subscriber gets no samples from before it subscribed. */
    drain_all();
    if (!sampler.scratch)
        sampler.scratch = pages_reserve(sizeof(*sampler.scratch));
    if (sampler.scratch && samples_start())
        buffer_add(&sampler.subscriptions,
                   &(struct subscription){
                       client, {sampler_period_for(wish), wish.tells_kernel_time}, visit},
                   sizeof(struct subscription));
    if (!sampler.scratch || !workspace_pool.workspaces || sampler.subscriptions.failed)
        return "Sampling of running threads is off: the process is out of memory.";
    sampler.clients |= client_bit(client);
    follow_fastest_subscriber();
    if (sampler.failure)
        remove_subscriptions(client, visit);
    return sampler.failure;
}

void sampler_unsubscribe(struct client *client)
{
    if (!(sampler.clients & client_bit(client)))
        return;
    if (sampler.clients == client_bit(client))
        stop_source();
    drain_all();
    remove_subscriptions(client, NULL);
    follow_fastest_subscriber();
}

static bool must_stay(const struct sample *sample)
{
    return sample_awaits_collection(sample) && !sampler.must_deliver_all &&
           now_ns() < sample->time + MAX_DEFERRAL_NS;
}

static bool deliver(const struct sample *sample)
{
    if (!sampler.clients)
        return true;
    if (must_stay(sample))
        return false;
    struct sample_ids ids = sample_intern(sample, sampler.scratch);
    FOR_EACH_SUBSCRIPTION (each)
        each->visit(each->client, sample, ids);
    return true;
}

static void review_source(void)
{
    struct sampling_plan plan = sampler.plan;
    if (plan.period_ns && sample_source_needs_restart()) {
        stop_source();
        start_source(plan);
    }
    if (sampler.failure)
        clients_warn_once(sampler.clients, sampler.failure);
    sample_source_review(sampler.clients);
}

bool sampler_drain(void)
{
    if (!workspace_pool.workspaces)
        return true;
    review_source();
    uint64_t gate_state = heap_gate.state;
    bool drained = samples_drain(deliver);
    drained &= deferred_waits_drain(must_stay, sampler.scratch);
    if (drained)
        deferred_recycle(gate_state);
    uint64_t lost = atomic_exchange(&workspace_pool.lost_time, 0);
    if (lost)
        deliver(&(struct sample){.cpu_time = lost});
    return drained;
}

bool sampler_release(void)
{
    if (sampler.clients)
        return true;
    sample_source_release();
    buffer_free(&sampler.subscriptions);
    pages_release(sampler.scratch, sizeof(*sampler.scratch));
    memset(&sampler, 0, sizeof(sampler));
    return samples_stop();
}
