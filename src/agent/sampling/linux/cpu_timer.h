/*
 * When a thread is sampled, and how much time each sample stands for.
 *
 * Each thread has a timer on its own CPU clock, so it is signalled only while it runs, kernel time
 * counts, and no permission is needed. The kernel looks at such timers only on its tick. On the
 * thread's precise clock, the first tick after a wait would be less likely to bring a sample than
 * the next. So the timer is on the clock that counts ticks, where each has the same chance, and the
 * count is slowly pulled towards the precise clock, so that the total is the kernel's.
 *
 * The counted time is cut into periods, and one sample is due at a random point of each. Even
 * spacing would lock onto work that repeats at a multiple of the period. At the top rate there is
 * no such choice, and each tick brings one sample.
 *
 * A thread that works in bursts also gets a perf event, if it can: see perf_clocks.h. That samples
 * its time in user mode, and leaves the timer only the ticks that find it in the kernel.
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

/* Once it is live, only its thread's signal handler changes the accounts. Times are nanoseconds. */
struct cpu_timer {
    struct cpu_readings last;
    int64_t owed;    /* precise time that is the ticks' to sample */
    int64_t seen;    /* what the ticks have seen of that */
    int64_t counted; /* what they have seen, plus corrections */
    int64_t carried; /* what the perf event's samples are to pay instead */
    int64_t perf_delay;
    int64_t perf_armed_at;
    uint64_t periods_paid;
    uint64_t perf_samples;
    uint64_t seed;
    uint32_t since_kernel_tick; /* in perf samples */
    int id;
    bool had_perf_clock;
    atomic_bool has_perf_clock;
    atomic_bool live;
};

struct perf_clock {
    atomic_int fd; /* zero if the entry is free */
    uint32_t slot;
    _Atomic int64_t period_ns; /* by the event's own clock, which runs on during stolen time */
};

/* Static, so that a signal may arrive at any time. */
struct cpu_timers {
    uint64_t period_ns;
    uint64_t tick_ns;
    struct perf_clock perf_clocks[MAX_PERF_CLOCKS];
    struct cpu_timer by_slot[MAX_THREADS];
};

extern struct cpu_timers cpu_timers;

/* All are signal-safe. */
void cpu_timer_start(struct cpu_timer *timer, pid_t tid, int id);
void cpu_timer_handler(int signal, siginfo_t *info, void *context);

#endif
