/* The CPU collector: owns the timers and their signal, and records what the handler captured. */
#include "agent/channel.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/cpu_timer.h"
#include "agent/fault_stacks.h"
#include "agent/samples.h"
#include "agent/stacks.h"
#include "base/clock.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * SIGURG comes first because it is ignored by default: if the application resets its handlers, or
 * one signal is pending across an exec, nothing dies. A signal that has an owner is left alone.
 */
static const int candidate_signals[] = {SIGURG, SIGPROF, SIGVTALRM};

static struct {
    int signal; /* zero while nothing is being sampled */
    uint64_t timer_count;
    uint64_t timer_limit;
    atomic_bool timer_refused;
    bool refusal_noted;
    uint64_t last_time_us;
    struct buffer samples;
} cpu;

static clockid_t thread_cpu_clock(pid_t tid)
{
    /* The kernel's encoding: the inverted id, then "per thread" and "scheduler time". */
    return (clockid_t)(~(uint32_t)tid << 3 | 6);
}

static void delete_timer(uint32_t slot)
{
    struct cpu_timer *timer = &cpu_timers.by_slot[slot];
    if (timer->live) {
        timer->live = false;
        syscall(SYS_timer_delete, timer->id);
        cpu.timer_count--;
    }
}

static void create_timer(uint32_t slot, pid_t tid)
{
    struct cpu_timer *timer = &cpu_timers.by_slot[slot];
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = cpu.signal,
        .sigev_value.sival_int = (int)slot,
        ._sigev_un._tid = tid,
    };
    if (cpu.timer_count >= cpu.timer_limit ||
        syscall(SYS_timer_create, thread_cpu_clock(tid), &event, &timer->id) != 0) {
        /* A thread that has already ended has no clock, and is no loss. */
        if (clock_ns(thread_cpu_clock(tid)))
            cpu.timer_refused = true;
        return;
    }
    cpu.timer_count++;
    timer->origin = clock_ns(thread_cpu_clock(tid));
    timer->periods_paid = 0;
    timer->live = true;
    cpu_timer_arm(timer);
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
            cpu.signal = candidate_signals[i];
            threads_observe(&timer_keeper);
            return true;
        }
    }
    return false;
}

/* The handler stays, since a signal may still be on its way. */
static void cpu_stop(void)
{
    threads_unobserve();
    cpu.signal = 0;
}

static const char no_free_signal[] =
    "CPU sampling is off from here on: the application uses SIGURG, SIGPROF and SIGVTALRM, and "
    "corscope needs one of them.";

/* Each timer holds one of the user's queued signals, and the runtime needs those to suspend. */
static uint64_t timer_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_SIGPENDING, &limit) == 0 ? limit.rlim_cur / 2 : MAX_THREADS;
}

static void write_rate(uint64_t asked_hz)
{
    size_t record = record_begin(&channel_out, RECORD_CPU_RATE);
    buffer_add_uleb(&channel_out, asked_hz);
    buffer_add_uleb(&channel_out, cpu_timers.period_ns);
    record_end(&channel_out, record);
}

static bool can_probe_memory(void)
{
    uintptr_t word = 0;
    return memory_read_word(&(struct memory){0}, (uintptr_t)&cpu, &word) &&
           !memory_read_word(&(struct memory){0}, MACHINE_PAGE_SIZE, &word);
}

static const char *cpu_start(struct span value)
{
    uint64_t hz = strtoull((const char *)value.data, NULL, 10);
    struct timespec tick;
    if (hz == 0 || clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0 || timespec_ns(tick) == 0 ||
        !can_probe_memory())
        return "CPU sampling is off: this kernel or sandbox lacks what corscope needs to walk "
               "stacks safely.";
    /* The coarse clock advances once a tick, and no CPU timer can fire more often. */
    cpu_timers.tick_ns = timespec_ns(tick);
    cpu_timers.period_ns = NS_PER_S / hz > cpu_timers.tick_ns ? NS_PER_S / hz : cpu_timers.tick_ns;
    cpu_timers.lost_periods = 0;
    cpu.timer_limit = timer_limit();
    if (!samples_start())
        return "CPU sampling is off: the process is out of memory.";
    if (!start_timers()) {
        samples_stop();
        return no_free_signal;
    }
    write_rate(hz);
    return NULL;
}

static void add_sample(const struct sample *sample)
{
    uint64_t time_us = sample->time / NS_PER_US;
    buffer_add_sleb(&cpu.samples, (int64_t)(time_us - cpu.last_time_us));
    buffer_add_uleb(&cpu.samples, threads_define(sample->thread_slot, sample->comm));
    buffer_add_uleb(&cpu.samples, stacks_intern(sample->frames, sample->depth));
    buffer_add_uleb(&cpu.samples, sample->periods);
    cpu.last_time_us = time_us;
}

static void check_timers(void)
{
    if (cpu.signal && !signal_is_ours(cpu.signal)) {
        cpu_stop();
        if (!start_timers())
            channel_note(no_free_signal);
    }
    if (!cpu.refusal_noted && (cpu.timer_refused || threads_overflowed())) {
        cpu.refusal_noted = true;
        channel_note("Some threads were not sampled, because no timer could be made for them. "
                     "Raise the limit on pending signals (ulimit -i).");
    }
}

static bool cpu_flush(void)
{
    check_timers();
    bool drained = samples_drain(add_sample);
    stacks_flush();
    uint64_t lost = atomic_exchange(&cpu_timers.lost_periods, 0);
    if (cpu.samples.size || lost) {
        size_t record = record_begin(&channel_out, RECORD_CPU_SAMPLES);
        buffer_add_uleb(&channel_out, lost);
        buffer_add_span(&channel_out, buffer_span(&cpu.samples));
        record_end(&channel_out, record);
    }
    channel_out.failed |= cpu.samples.failed;
    buffer_truncate(&cpu.samples, 0);
    return drained;
}

static bool cpu_release(void)
{
    fault_stacks_remove();
    buffer_free(&cpu.samples);
    memset(&cpu, 0, sizeof(cpu));
    return samples_stop();
}

const struct collector cpu_collector = {"cpu", cpu_start, cpu_stop, cpu_flush, cpu_release};
