#include "agent/sampling/cpu_timer.h"

#include "agent/sampling/samples.h"
#include "base/clock.h"
#include "base/idmap.h"

#include <sys/syscall.h>

struct cpu_timers cpu_timers;

uint64_t cpu_timer_due_time(const struct cpu_timer *timer, uint64_t period)
{
    uint64_t chance = hash_u64(timer->origin + ((uint64_t)timer->id << 40) + period);
    uint64_t due = period * cpu_timers.period_ns + chance % cpu_timers.period_ns;
    /*
     * A timer fires up to a tick late. Rounding down to a tick cancels that, so that a thread that
     * lives for less than a period still gets its fair chance.
     */
    return timer->origin + due - due % cpu_timers.tick_ns;
}

static uint64_t thread_cpu_time(void)
{
    struct timespec now = {0};
    machine_syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (uintptr_t)&now, 0, 0);
    return timespec_ns(now);
}

static bool arm_after(const struct cpu_timer *timer, uint64_t cpu_time)
{
    /*
     * The time is relative, since a timer set to a time already past fires at once, inside the
     * caller. The interval only revives a timer whose signal the application swallowed.
     */
    uint64_t due = cpu_timer_due_time(timer, timer->periods_paid);
    struct itimerspec setting = {
        .it_value = timespec_of_ns(due > cpu_time ? due - cpu_time : 0),
        .it_interval = timespec_of_ns(cpu_timers.period_ns + 100 * NS_PER_MS),
    };
    const long min_delay_ns = 20000;
    if (setting.it_value.tv_sec == 0 && setting.it_value.tv_nsec < min_delay_ns)
        setting.it_value.tv_nsec = min_delay_ns;
    return machine_syscall(SYS_timer_settime, (uintptr_t)timer->id, 0, (uintptr_t)&setting, 0) == 0;
}

bool cpu_timer_arm(const struct cpu_timer *timer)
{
    return arm_after(timer, timer->origin);
}

/* Marks the periods due by now as paid, sets the next signal, and returns their number. */
static uint64_t settle(struct cpu_timer *timer)
{
    uint64_t now = thread_cpu_time();
    uint64_t paid_before = timer->periods_paid;
    uint64_t whole_periods = now > timer->origin ? (now - timer->origin) / cpu_timers.period_ns : 0;
    if (timer->periods_paid < whole_periods)
        timer->periods_paid = whole_periods;
    while (cpu_timer_due_time(timer, timer->periods_paid) <= now)
        timer->periods_paid++;
    arm_after(timer, now);
    return timer->periods_paid - paid_before;
}

/* Nothing that it calls sets errno. */
void cpu_timer_handler(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    uint32_t slot = (uint32_t)info->si_value.sival_int;
    if (info->si_code != SI_TIMER || slot >= MAX_THREADS)
        return;
    struct cpu_timer *timer = &cpu_timers.by_slot[slot];
    if (!timer->live || timer->id != info->si_timerid)
        return;
    uint64_t periods = settle(timer);
    if (periods > 0 && !samples_capture(context, slot, (uint32_t)periods))
        cpu_timers.lost_periods += periods;
}
