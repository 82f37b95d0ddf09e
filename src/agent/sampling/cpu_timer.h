/*
 * Each thread has a timer on its own CPU clock, so it is signalled only while it runs, kernel time
 * counts, and no permission is needed.
 *
 * The thread's CPU time is cut into periods, and one sample is due at a random point of each. Even
 * spacing would lock onto work that repeats at a multiple of the period. The kernel looks at these
 * timers only on its tick, so a sample is weighted by the number of periods that have come due.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_CPU_TIMER_H
#define CORSCOPE_AGENT_SAMPLING_CPU_TIMER_H

#include "agent/threads.h"

#include <signal.h>
#include <stdatomic.h>

struct cpu_timer {
    uint64_t origin; /* the thread's CPU time when the timer was made */
    uint64_t periods_paid;
    int id;
    atomic_bool live;
};

/* Static, so that a signal may arrive at any time. */
struct cpu_timers {
    uint64_t period_ns;
    uint64_t tick_ns;
    atomic_uint_fast64_t lost_periods;
    struct cpu_timer by_slot[MAX_THREADS];
};

extern struct cpu_timers cpu_timers;

/* All are signal-safe. */
uint64_t cpu_timer_due_time(const struct cpu_timer *timer, uint64_t period);
bool cpu_timer_arm(const struct cpu_timer *timer);
void cpu_timer_handler(int signal, siginfo_t *info, void *context);

#endif
