/*
 * Decides when a thread is sampled, and how much time each sample stands for.
 *
 * Each thread has a timer on its own CPU clock. The thread is therefore signalled only while it
 * runs, its time in the kernel counts, and we need no permission. The kernel checks such timers
 * only at its tick. On the thread's precise clock, the first tick after a wait would be less likely
 * to bring a sample than the next. So we put the timer on the clock that counts ticks, where every
 * tick has the same chance. We slowly adjust that count towards the precise clock, so that the
 * total is right.
 *
 * We divide the counted time into periods, and take one sample at a random point of each. Evenly
 * spaced samples would fall into step with work that repeats at a multiple of the period. At the
 * tick's own rate, each tick simply brings one sample.
 *
 * Some threads also get a perf event: see perf_clocks.h. The event then samples its time in user
 * mode, and the timer samples only the ticks that find it in the kernel.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_LINUX_CPU_TIMER_H
#define CORSCOPE_AGENT_SAMPLING_LINUX_CPU_TIMER_H

#include "agent/core/threads.h"
#include "shared/platform/linux/tasks.h"

#include <signal.h>
#include <stdatomic.h>

enum { MAX_PERF_CLOCKS = 256 };

/* A thread's CPU time, by each of the kernel's clocks. */
struct cpu_readings {
    int64_t precise;
    int64_t ticks;
    int64_t user_ticks;
};

/* Once a timer is live, only its thread's signal handler changes it. Times are in nanoseconds. */
struct cpu_timer {
    struct cpu_readings last;
    int64_t expected; /* precise time that the ticks are meant to sample */
    int64_t seen;     /* how much of that the ticks have measured */
    int64_t counted;  /* `seen` plus corrections */
    int64_t carried;  /* unsampled time that perf samples must make up */
    int64_t perf_delay;
    int64_t perf_armed_at;
    uintptr_t perf_place; /* stands for the registers at the last signal, if it was the event's */
    uint64_t periods_sampled;
    uint64_t perf_samples;
    uint64_t seed;
    uint32_t since_kernel_tick;   /* in perf samples */
    uint32_t strict_samples_left; /* since the event last fired too often */
    int id;
    bool had_perf_clock;
    atomic_bool has_perf_clock;
    atomic_bool live;
};

struct perf_clock {
    atomic_int fd; /* zero if the entry is free */
    uint32_t slot;
    _Atomic int64_t period_ns; /* on the event's clock, which includes stolen time */
};

/* This is static, because a signal may still arrive after sampling has stopped. */
struct cpu_timers {
    uint64_t period_ns;
    uint64_t tick_ns;
    struct perf_clock perf_clocks[MAX_PERF_CLOCKS];
    struct cpu_timer by_slot[MAX_THREADS];
};

extern struct cpu_timers cpu_timers;

/* All are signal-safe. */
void cpu_timer_start(struct cpu_timer *timer, pid_t tid, int id, bool expects_perf_clock);
uint64_t cpu_timer_first_perf_delay(const struct cpu_timer *timer);
void cpu_timer_handler(int signal, siginfo_t *info, void *context);

#endif
