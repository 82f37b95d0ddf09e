#include "agent/sampling/linux/cpu_timer.h"

#include "agent/sampling/samples.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

/*
 * We spread a correction over about this many samples. If we applied it at once, each sample would
 * weigh the time since the previous one, which depends on where in its work the thread is.
 */
enum { SMOOTHING = 16, MAX_SHORTFALL_PERIODS = 2, LONGEST_SIGNAL_NS = 80000 };

struct cpu_timers cpu_timers;

/* Ticks correct the count, so a correction is no finer than a tick, however short the period. */
static int64_t coarse_period(void)
{
    return (int64_t)(cpu_timers.period_ns > cpu_timers.tick_ns ? cpu_timers.period_ns
                                                               : cpu_timers.tick_ns);
}

static int64_t read_clock(pid_t tid, enum cpu_clock_kind kind)
{
    struct timespec now = {0};
    machine_syscall(SYS_clock_gettime, (uintptr_t)cpu_clock_of(tid, kind), (uintptr_t)&now, 0, 0);
    return (int64_t)timespec_ns(now);
}

static int64_t random_offset(const struct cpu_timer *timer, uint64_t number, uint64_t range)
{
    return (int64_t)(hash_u64(timer->seed + number) % range);
}

/*
 * If every tick is to bring a sample, we use the same point in each period. Varying it would only
 * add noise, by giving some ticks two samples and others none.
 */
static int64_t due_time(const struct cpu_timer *timer, uint64_t period)
{
    bool varies = cpu_timers.period_ns > cpu_timers.tick_ns;
    return (int64_t)(period * cpu_timers.period_ns) + 1 +
           random_offset(timer, varies ? period : 0, cpu_timers.period_ns);
}

/* The timer fires at the first tick at which its clock has advanced by `delay`. */
static void arm(const struct cpu_timer *timer, int64_t delay)
{
    /* The interval only restarts a timer whose signal the application has consumed. */
    struct itimerspec setting = {
        .it_value = timespec_of_ns(delay > 0 ? (uint64_t)delay : 1),
        .it_interval = timespec_of_ns(cpu_timers.period_ns + 100 * NS_PER_MS),
    };
    machine_syscall(SYS_timer_settime, (uintptr_t)timer->id, 0, (uintptr_t)&setting, 0);
}

void cpu_timer_start(struct cpu_timer *timer, pid_t tid, int id, bool expects_perf_clock)
{
    *timer = (struct cpu_timer){
        .last = {read_clock(tid, CPU_CLOCK_PRECISE), read_clock(tid, CPU_CLOCK_TICKS),
                 read_clock(tid, CPU_CLOCK_USER_TICKS)},
        .seed = hash_u64(now_ns() + ((uint64_t)tid << 40)),
        .id = id,
        .had_perf_clock = expects_perf_clock,
    };
    timer->live = true;
    arm(timer, expects_perf_clock ? 1 : due_time(timer, 0));
}

static void catch_up_on_precise_time(struct cpu_timer *timer)
{
    int64_t precise = read_clock(0, CPU_CLOCK_PRECISE);
    timer->expected += precise - timer->last.precise;
    timer->last.precise = precise;
}

/*
 * Returns what to add to the count after ticks have measured `seen`. That is the share that ticks
 * have missed so far, applied to `seen`, plus a part of the remaining difference from the precise
 * clock. A thread runs for half a tick after its last one, on average, so the count stays that far
 * ahead.
 */
static int64_t correction(const struct cpu_timer *timer, int64_t seen)
{
    int64_t period = coarse_period();
    int64_t goal = timer->expected + (int64_t)cpu_timers.tick_ns / 2;
    double missed = (double)(goal - timer->seen) / (double)(timer->seen + SMOOTHING * period);
    int64_t shortfall = goal - timer->counted;
    int64_t change =
        (int64_t)(missed * (double)(seen < period ? seen : period)) + shortfall / SMOOTHING;
    /* The recording may end at any moment, so we keep the count close to the precise time. */
    int64_t slack = MAX_SHORTFALL_PERIODS * period;
    return change < shortfall - slack   ? shortfall - slack
           : change > shortfall + slack ? shortfall + slack
                                        : change;
}

/* Adds the ticks' time to the count, and returns how many periods have become due for a sample. */
static uint64_t count_ticks(struct cpu_timer *timer, int64_t seen)
{
    uint64_t sampled_before = timer->periods_sampled;
    timer->since_kernel_tick = 0;
    timer->seen += seen;
    timer->counted += seen;
    uint64_t whole = timer->counted > 0 ? (uint64_t)timer->counted / cpu_timers.period_ns : 0;
    if (timer->periods_sampled < whole)
        timer->periods_sampled = whole;
    while (due_time(timer, timer->periods_sampled) <= timer->counted)
        timer->periods_sampled++;
    catch_up_on_precise_time(timer);
    timer->counted += correction(timer, seen);
    return timer->periods_sampled - sampled_before;
}

static void carry_shortfall(struct cpu_timer *timer)
{
    timer->carried += timer->expected - timer->counted;
    timer->seen = timer->expected = timer->counted;
    timer->since_kernel_tick = 0;
}

/* The time that ticks have missed so far was not kernel time, so perf samples must make it up. */
static void begin_perf_clock(struct cpu_timer *timer)
{
    carry_shortfall(timer);
    timer->perf_delay = 0;
    timer->last.ticks = read_clock(0, CPU_CLOCK_TICKS);
    timer->last.user_ticks = read_clock(0, CPU_CLOCK_USER_TICKS);
    timer->had_perf_clock = true;
    arm(timer, 1);
}

/*
 * A tick may find the thread in the kernel only because of the event's signal. The thread has then
 * not moved on since. The event's sample covers that time already.
 */
static bool is_in_perf_signal(const struct cpu_timer *timer, uintptr_t place)
{
    return place == timer->perf_place &&
           read_clock(0, CPU_CLOCK_PRECISE) - timer->perf_armed_at < LONGEST_SIGNAL_NS;
}

static uint64_t on_tick(struct cpu_timer *timer, uintptr_t place)
{
    int64_t ticks = read_clock(0, CPU_CLOCK_TICKS);
    int64_t seen = ticks - timer->last.ticks;
    timer->last.ticks = ticks;
    timer->had_perf_clock &= timer->has_perf_clock;
    if (timer->had_perf_clock) {
        int64_t user_ticks = read_clock(0, CPU_CLOCK_USER_TICKS);
        seen -= user_ticks - timer->last.user_ticks;
        timer->last.user_ticks = user_ticks;
        seen = seen > 0 && is_in_perf_signal(timer, place) ? 0 : seen;
    }
    uint64_t periods = seen > 0 ? count_ticks(timer, seen) : 0;
    /*
     * To tell whether a tick was in the kernel, we must have read the clocks at the previous one.
     */
    arm(timer,
        timer->had_perf_clock ? 1 : due_time(timer, timer->periods_sampled) - timer->counted);
    return periods;
}

/* The least delay between samples keeps the interrupts few, and lets one signal end in time. */
static int64_t least_perf_delay(int64_t length)
{
    return 2 * length / SMOOTHING > LONGEST_SIGNAL_NS ? 2 * length / SMOOTHING : LONGEST_SIGNAL_NS;
}

uint64_t cpu_timer_first_perf_delay(const struct cpu_timer *timer)
{
    int64_t period = (int64_t)cpu_timers.period_ns, least = least_perf_delay(period);
    return (uint64_t)(least / 2 +
                      random_offset(timer, ~timer->perf_samples, (uint64_t)(period - least)));
}

/* Sets the delay from a random point of this period to a random point of the next. */
static void arm_perf_clock(struct cpu_timer *timer, int64_t length, int fd)
{
    /* Setting the period restarts the event, so we subtract the time that its signal took. */
    int64_t late =
        timer->perf_delay ? (timer->last.precise - timer->perf_armed_at) % timer->perf_delay : 0;
    late = late < length / SMOOTHING || late < LONGEST_SIGNAL_NS ? late : 0;
    uint64_t range = (uint64_t)(length - least_perf_delay(length));
    uint64_t number = ~timer->perf_samples++;
    timer->perf_armed_at = timer->last.precise;
    timer->perf_delay = length - random_offset(timer, number, range) +
                        random_offset(timer, number - 1, range) - late;
    if (timer->perf_delay < length / SMOOTHING)
        timer->perf_delay = length / SMOOTHING;
    machine_syscall(SYS_ioctl, (uintptr_t)fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&timer->perf_delay,
                    0);
}

/*
 * The event's clock runs on while a hypervisor keeps the processor from the thread, so the event
 * may fire too often. The ticks cannot take back samples, so the event must leave some out. A run
 * of ticks in the kernel also makes a small excess, by chance. Leaving samples out for that would
 * wrong the code that follows the system calls, so we start only once the excess is too large.
 */
static bool has_sampled_too_much(struct cpu_timer *timer)
{
    enum { MOST_PERIODS_BY_CHANCE = 6 };
    int64_t covered = (int64_t)(timer->periods_sampled * cpu_timers.period_ns);
    int64_t slack = timer->strict_samples_left ? MAX_SHORTFALL_PERIODS : MOST_PERIODS_BY_CHANCE;
    bool is_too_much = covered > timer->expected + timer->carried + slack * coarse_period();
    if (is_too_much)
        timer->strict_samples_left = SMOOTHING;
    else if (timer->strict_samples_left)
        timer->strict_samples_left--;
    return is_too_much;
}

static uint64_t on_perf_clock(struct cpu_timer *timer, const struct perf_clock *clock, int fd)
{
    int64_t period = (int64_t)cpu_timers.period_ns;
    catch_up_on_precise_time(timer);
    bool is_spare = has_sampled_too_much(timer);
    timer->expected -= is_spare ? 0 : period;
    if (!timer->had_perf_clock)
        begin_perf_clock(timer);
    arm_perf_clock(timer, clock->period_ns, fd);
    if (is_spare)
        return 0;
    /* Time that no tick finds for this long went on interrupts, so we spread it over all code. */
    if (++timer->since_kernel_tick * period > 2 * coarse_period() * SMOOTHING)
        carry_shortfall(timer);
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

/* It need not save errno, since nothing that it calls sets it. */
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
    uintptr_t registers[REGISTER_COUNT];
    machine_read_registers(context, registers);
    uintptr_t place = registers[REGISTER_PC] ^ registers[REGISTER_SP] << 16;
    uint64_t periods = clock ? on_perf_clock(timer, clock, info->si_fd) : on_tick(timer, place);
    timer->perf_place = clock ? place : 0;
    uint64_t cpu_time = periods * cpu_timers.period_ns;
    if (cpu_time)
        samples_capture(context, slot, cpu_time, !clock && timer->had_perf_clock);
}
