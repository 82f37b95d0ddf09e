#include "agent/sampling/linux/cpu_timer.h"

#include "agent/sampling/samples.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

/*
 * A correction is spread over about this many samples. Made at once, it would give each sample the
 * time since the one before, which depends on where in its work the thread is.
 */
enum { SMOOTHING = 16, MAX_DEBT_PERIODS = 2 };

struct cpu_timers cpu_timers;

static int64_t read_clock(pid_t tid, enum cpu_clock_kind kind)
{
    struct timespec now = {0};
    machine_syscall(SYS_clock_gettime, (uintptr_t)cpu_clock_of(tid, kind), (uintptr_t)&now, 0, 0);
    return (int64_t)timespec_ns(now);
}

static int64_t chance(const struct cpu_timer *timer, uint64_t number, uint64_t range)
{
    return (int64_t)(hash_u64(timer->seed + number) % range);
}

/*
 * When every tick is to bring a sample, the point is the same in each period. Varying it would only
 * give some ticks two samples and others none, which is noise.
 */
static int64_t due_time(const struct cpu_timer *timer, uint64_t period)
{
    bool varies = cpu_timers.period_ns > cpu_timers.tick_ns;
    return (int64_t)(period * cpu_timers.period_ns) + 1 +
           chance(timer, varies ? period : 0, cpu_timers.period_ns);
}

/* The timer fires at the first tick that brings its clock this far. */
static void arm(const struct cpu_timer *timer, int64_t delay)
{
    /* The interval only revives a timer whose signal the application swallowed. */
    struct itimerspec setting = {
        .it_value = timespec_of_ns(delay > 0 ? (uint64_t)delay : 1),
        .it_interval = timespec_of_ns(cpu_timers.period_ns + 100 * NS_PER_MS),
    };
    machine_syscall(SYS_timer_settime, (uintptr_t)timer->id, 0, (uintptr_t)&setting, 0);
}

void cpu_timer_start(struct cpu_timer *timer, pid_t tid, int id)
{
    *timer = (struct cpu_timer){
        .last = {read_clock(tid, CPU_CLOCK_PRECISE), read_clock(tid, CPU_CLOCK_TICKS),
                 read_clock(tid, CPU_CLOCK_USER_TICKS)},
        .seed = hash_u64(now_ns() + ((uint64_t)tid << 40)),
        .id = id,
    };
    timer->live = true;
    arm(timer, due_time(timer, 0));
}

static void catch_up_on_precise_time(struct cpu_timer *timer)
{
    int64_t precise = read_clock(0, CPU_CLOCK_PRECISE);
    timer->owed += precise - timer->last.precise;
    timer->last.precise = precise;
}

/*
 * What to add to the count after ticks that saw `seen`: as much as ticks have missed so far in that
 * time, and a part of what is still outstanding.
 */
static int64_t correction(const struct cpu_timer *timer, int64_t seen)
{
    int64_t period = (int64_t)cpu_timers.period_ns;
    double missed =
        (double)(timer->owed - timer->seen) / (double)(timer->seen + SMOOTHING * period);
    int64_t debt = timer->owed - timer->counted;
    int64_t change = (int64_t)(missed * (double)(seen < period ? seen : period)) + debt / SMOOTHING;
    /* The recording may end at any moment, so the count never stays far from the truth. */
    int64_t slack = MAX_DEBT_PERIODS * period;
    return change < debt - slack ? debt - slack : change > debt + slack ? debt + slack : change;
}

/* Marks the periods that are due as paid, and returns their number. */
static uint64_t count_ticks(struct cpu_timer *timer, int64_t seen)
{
    uint64_t paid_before = timer->periods_paid;
    timer->since_kernel_tick = 0;
    timer->seen += seen;
    timer->counted += seen;
    uint64_t whole = timer->counted > 0 ? (uint64_t)timer->counted / cpu_timers.period_ns : 0;
    if (timer->periods_paid < whole)
        timer->periods_paid = whole;
    while (due_time(timer, timer->periods_paid) <= timer->counted)
        timer->periods_paid++;
    catch_up_on_precise_time(timer);
    timer->counted += correction(timer, seen);
    return timer->periods_paid - paid_before;
}

static void carry_debt(struct cpu_timer *timer)
{
    timer->carried += timer->owed - timer->counted;
    timer->seen = timer->owed = timer->counted;
    timer->since_kernel_tick = 0;
}

/* What the ticks had missed until now was not kernel time, so it is no longer theirs to pay. */
static void begin_perf_clock(struct cpu_timer *timer)
{
    carry_debt(timer);
    timer->perf_delay = 0;
    timer->last.ticks = read_clock(0, CPU_CLOCK_TICKS);
    timer->last.user_ticks = read_clock(0, CPU_CLOCK_USER_TICKS);
    timer->had_perf_clock = true;
    arm(timer, 1);
}

static uint64_t on_tick(struct cpu_timer *timer)
{
    int64_t ticks = read_clock(0, CPU_CLOCK_TICKS);
    int64_t seen = ticks - timer->last.ticks;
    timer->last.ticks = ticks;
    timer->had_perf_clock &= timer->has_perf_clock;
    if (timer->had_perf_clock) {
        int64_t user_ticks = read_clock(0, CPU_CLOCK_USER_TICKS);
        seen -= user_ticks - timer->last.user_ticks;
        timer->last.user_ticks = user_ticks;
    }
    uint64_t periods = seen > 0 ? count_ticks(timer, seen) : 0;
    /* Whether a tick was in the kernel can be told only if the one before was looked at too. */
    arm(timer, timer->had_perf_clock ? 1 : due_time(timer, timer->periods_paid) - timer->counted);
    return periods;
}

/* From a random point of this period to one of the next. A floor keeps the interrupts few. */
static void arm_perf_clock(struct cpu_timer *timer, int64_t length, int fd)
{
    /* Setting the event starts it afresh, which would lose the time that its signal took. */
    int64_t late =
        timer->perf_delay ? (timer->last.precise - timer->perf_armed_at) % timer->perf_delay : 0;
    late = late < length / SMOOTHING ? late : 0;
    uint64_t range = (uint64_t)(length - 2 * length / SMOOTHING);
    uint64_t number = ~timer->perf_samples++;
    timer->perf_armed_at = timer->last.precise;
    timer->perf_delay =
        length - chance(timer, number, range) + chance(timer, number - 1, range) - late;
    machine_syscall(SYS_ioctl, (uintptr_t)fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&timer->perf_delay,
                    0);
}

static uint64_t on_perf_clock(struct cpu_timer *timer, const struct perf_clock *clock, int fd)
{
    int64_t period = (int64_t)cpu_timers.period_ns;
    catch_up_on_precise_time(timer);
    timer->owed -= period;
    if (!timer->had_perf_clock)
        begin_perf_clock(timer);
    /* What no tick finds for this long is the cost of interrupts, which is spread over all code. */
    if (++timer->since_kernel_tick > 2 * SMOOTHING)
        carry_debt(timer);
    arm_perf_clock(timer, clock->period_ns, fd);
    int64_t extra = (timer->carried > period) - (timer->carried < -period);
    timer->carried -= extra * period;
    return (uint64_t)(1 + extra);
}

static const struct perf_clock *find_perf_clock(int fd)
{
    for (size_t i = 0; fd && i < MAX_PERF_CLOCKS; i++) {
        if (cpu_timers.perf_clocks[i].fd == fd)
            return &cpu_timers.perf_clocks[i];
    }
    return NULL;
}

/* Nothing that it calls sets errno. */
void cpu_timer_handler(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    const struct perf_clock *clock = info->si_code == POLL_IN ? find_perf_clock(info->si_fd) : NULL;
    uint32_t slot = clock ? clock->slot : (uint32_t)info->si_value.sival_int;
    if ((!clock && info->si_code != SI_TIMER) || slot >= MAX_THREADS)
        return;
    struct cpu_timer *timer = &cpu_timers.by_slot[slot];
    if (!timer->live || (!clock && timer->id != info->si_timerid))
        return;
    uint64_t periods = clock ? on_perf_clock(timer, clock, info->si_fd) : on_tick(timer);
    uint64_t cpu_time = periods * cpu_timers.period_ns;
    if (cpu_time)
        samples_capture(context, slot, cpu_time);
}
