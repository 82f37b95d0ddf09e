#include "agent/sampling/sampler.h"

#include "agent/core/sandbox.h"
#include "agent/sampling/linux/cpu_timer.h"
#include "agent/sampling/linux/fault_stacks.h"
#include "agent/sampling/linux/perf_clocks.h"
#include "agent/sampling/samples.h"
#include "agent/symbols/stacks.h"
#include "shared/base/clock.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * SIGURG comes first because it is ignored by default: if the application resets its handlers, or
 * one signal is pending across an exec, nothing dies. A signal that has an owner is left alone.
 */
static const int candidate_signals[] = {SIGURG, SIGPROF, SIGVTALRM};

struct subscription {
    struct client *client;
    uint64_t period;
    sample_visitor *visit;
};

static struct {
    int signal; /* zero while nothing is being sampled */
    uint64_t timer_count;
    uint64_t timer_limit;
    atomic_bool timer_refused;
    bool has_no_signal;
    struct buffer subscriptions;
    client_set clients;
} sampler;

#define FOR_EACH_SUBSCRIPTION(each)                                         \
    for (struct subscription * (each) = (void *)sampler.subscriptions.data; \
         (uint8_t *)(each) < sampler.subscriptions.data + sampler.subscriptions.size; (each)++)

static void delete_timer(uint32_t slot)
{
    struct cpu_timer *timer = &cpu_timers.by_slot[slot];
    if (timer->live) {
        timer->live = false;
        syscall(SYS_timer_delete, timer->id);
        sampler.timer_count--;
    }
}

static void create_timer(uint32_t slot, pid_t tid)
{
    int id;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = sampler.signal,
        .sigev_value.sival_int = (int)slot,
        ._sigev_un._tid = tid,
    };
    if (sampler.timer_count >= sampler.timer_limit ||
        syscall(SYS_timer_create, cpu_clock_of(tid, CPU_CLOCK_TICKS), &event, &id) != 0) {
        /* A thread that has already ended has no clock, and is no loss. */
        if (clock_ns(thread_cpu_clock(tid)))
            sampler.timer_refused = true;
        return;
    }
    sampler.timer_count++;
    cpu_timer_start(&cpu_timers.by_slot[slot], tid, id);
}

static const struct thread_observer timer_keeper = {create_timer, delete_timer};

static bool signal_is_ours(int signal)
{
    struct sigaction current;
    return sigaction(signal, NULL, &current) == 0 && current.sa_sigaction == cpu_timer_handler;
}

static bool claim_signal(int signal)
{
    /* No SA_ONSTACK: the alternate stack is the runtime's, and has no room to spare. */
    struct sigaction action = {.sa_sigaction = cpu_timer_handler,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    struct sigaction current;
    return sigaction(signal, NULL, &current) == 0 &&
           (current.sa_handler == SIG_DFL || current.sa_sigaction == cpu_timer_handler) &&
           sigaction(signal, &action, NULL) == 0;
}

static bool start_timers(void)
{
    for (size_t i = 0; i < COUNT_OF(candidate_signals); i++) {
        if (claim_signal(candidate_signals[i]) && fault_stacks_install(candidate_signals[i])) {
            sampler.signal = candidate_signals[i];
            threads_observe(&timer_keeper);
            return true;
        }
    }
    return false;
}

static void stop_timers(void)
{
    perf_clocks_close();
    threads_unobserve();
    sampler.signal = 0;
}

static const char no_free_signal[] = "Sampling of running threads is off from here on: the "
                                     "application uses SIGURG, SIGPROF and SIGVTALRM, and "
                                     "corscope needs one of them.";

/* Each timer holds one of the user's queued signals, and the runtime needs those to suspend. */
static uint64_t timer_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_SIGPENDING, &limit) == 0 ? limit.rlim_cur / 2 : MAX_THREADS;
}

static bool can_probe_memory(void)
{
    uintptr_t word = 0;
    return memory_read_word(&(struct memory){0}, (uintptr_t)&sampler, &word) &&
           !memory_read_word(&(struct memory){0}, MACHINE_PAGE_SIZE, &word);
}

/* Returns NULL, or why not. It is asked for each subscriber, since the application may change. */
static const char *check_sandbox(void)
{
    struct timespec tick;
    /* Sampling makes its calls on the application's threads too. */
    if (!sandbox_allows(SANDBOX_TIMERS) || sandbox_has_stricter_thread())
        return "Running threads are not sampled: the process's seccomp filter would, or might, "
               "kill it for using a timer. Allow timer_create, timer_settime and timer_delete "
               "(@timer in systemd), with one filter for all threads.";
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0 || timespec_ns(tick) == 0 ||
        !can_probe_memory())
        return "Sampling of running threads is off: this kernel or sandbox lacks what corscope "
               "needs to walk stacks safely.";
    /* The coarse clock advances once a tick, and no CPU timer can fire more often. */
    cpu_timers.tick_ns = timespec_ns(tick);
    return NULL;
}

uint64_t sampler_period_for(uint64_t hz)
{
    return hz && NS_PER_S / hz > cpu_timers.tick_ns ? NS_PER_S / hz : cpu_timers.tick_ns;
}

/*
 * A timer's accounts are kept in periods, so the timers start afresh for a new period. That loses
 * nothing on average, because a timer's first sample is at a random point of its first period.
 */
static void follow_fastest_subscriber(void)
{
    uint64_t period = UINT64_MAX;
    FOR_EACH_SUBSCRIPTION (each)
        period = each->period < period ? each->period : period;
    if (sampler.signal && period == cpu_timers.period_ns)
        return;
    stop_timers();
    if (!sampler.clients)
        return;
    cpu_timers.period_ns = period;
    sampler.timer_limit = timer_limit();
    sampler.has_no_signal = !start_timers();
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

const char *sampler_subscribe(struct client *client, uint64_t hz, sample_visitor *visit)
{
    const char *failure = check_sandbox();
    if (failure)
        return failure;
    /* The samples that were taken until now are not this subscriber's. */
    sampler_drain();
    if (samples_start())
        buffer_add(&sampler.subscriptions,
                   &(struct subscription){client, sampler_period_for(hz), visit},
                   sizeof(struct subscription));
    if (!workspace_pool.workspaces || sampler.subscriptions.failed)
        return "Sampling of running threads is off: the process is out of memory.";
    sampler.clients |= client_bit(client);
    follow_fastest_subscriber();
    if (!sampler.has_no_signal)
        return NULL;
    remove_subscriptions(client, visit);
    return no_free_signal;
}

void sampler_unsubscribe(struct client *client)
{
    if (!(sampler.clients & client_bit(client)))
        return;
    if (sampler.clients == client_bit(client))
        stop_timers();
    sampler_drain();
    remove_subscriptions(client, NULL);
    follow_fastest_subscriber();
}

static void hand_out(const struct sample *sample)
{
    if (!sampler.clients)
        return;
    uint32_t thread = sample->depth ? threads_define(sample->thread_slot, sample->comm) : 0;
    uint32_t node = stacks_intern(sample->frames, sample->depth, sample->time);
    FOR_EACH_SUBSCRIPTION (each)
        each->visit(each->client, sample, thread, node);
}

/* Our own cost belongs in the profile, so this one signal may reach the agent's thread. */
static void unblock_in_this_thread(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGURG);
    pthread_sigmask(sampler.signal == SIGURG ? SIG_UNBLOCK : SIG_BLOCK, &signals, NULL);
}

static void check_timers(void)
{
    if (sampler.signal && !signal_is_ours(sampler.signal)) {
        stop_timers();
        sampler.has_no_signal = !start_timers();
    }
    if (sampler.has_no_signal)
        clients_warn_once(sampler.clients, no_free_signal);
    if (sampler.timer_refused || threads_overflowed())
        clients_warn_once(sampler.clients,
                          "Some threads were not sampled, because no timer could be made for them. "
                          "Raise the limit on pending signals (ulimit -i).");
}

bool sampler_drain(void)
{
    if (!workspace_pool.workspaces)
        return true;
    check_timers();
    if (sampler.signal)
        perf_clocks_review(sampler.signal, sampler.clients);
    unblock_in_this_thread();
    bool drained = samples_drain(hand_out);
    uint64_t lost = atomic_exchange(&cpu_timers.lost_time, 0);
    if (lost)
        hand_out(&(struct sample){.cpu_time = lost});
    return drained;
}

bool sampler_release(void)
{
    if (sampler.clients)
        return true;
    fault_stacks_remove();
    /* The others would end the process if one were still on its way, so their handler stays. */
    if (signal_is_ours(SIGURG))
        signal(SIGURG, SIG_DFL);
    buffer_free(&sampler.subscriptions);
    memset(&sampler, 0, sizeof(sampler));
    return samples_stop();
}
