#include "agent/sampling/linux/perf_clocks.h"

#include "agent/sampling/linux/cpu_timer.h"
#include "agent/sampling/linux/perf_event.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define REVIEW_INTERVAL_NS (80 * NS_PER_MS)
#define IDLE_NS (10 * NS_PER_S)
/* We reconsider a thread without an event each time that it has used this much more CPU. */
#define RECONSIDER_AFTER_NS NS_PER_MS
/* Ticks sample longer runs than this well enough, and cost less. */
#define LONG_RUN_NS (200 * NS_PER_MS)
/* An event costs about 2 microseconds a run, so shorter runs get one only if ticks miss them. */
#define SHORT_RUN_NS (300 * NS_PER_US)
#define NOTED_AFTER_NS NS_PER_S

/* With very many threads, we space the reviews out to take at most a 500th of one core. */
enum { PAUSE_PER_COST = 500, SHARE_OF_DESCRIPTORS = 16 };

/* By chance alone, a thread gets under a quarter of this many ticks about once in 300 checks. */
enum { TICKS_PER_CHECK = 8, MISSED_FACTOR = 4 };

struct activity {
    uint64_t cpu_time;
    uint64_t waits;
    uint64_t switches;   /* the waits plus the preemptions */
    uint64_t queue_time; /* spent ready to run, but without a processor */
    struct cpu_readings at_tick_check;
    bool is_missed_by_ticks;
};

/* The state of cpu_timers.perf_clocks[i] that the signal handler does not need. */
struct event {
    uint64_t id;
    pid_t tid;
    uint64_t first_cpu_time;
    uint64_t cpu_time;
    uint64_t last_active;
};

/* The table of threads calls us with its own lock held, so we never call it with this one held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int signal;
    bool is_for_every_thread;
    size_t allowed;          /* how many events we may have */
    bool is_crowded;         /* a thread needed an event at the last review, and none was free */
    uint64_t uncovered_time; /* used by such threads, if the events are for every thread */
    struct activity *by_slot;
    struct event events[MAX_PERF_CLOCKS];
    struct buffer listing;
    uint64_t next_review;
    bool is_refused;
    uint64_t unfair_time; /* used by threads that were often queued, and had no event */
} perf;

/* The application may have closed the descriptor, and be using its number. */
static bool is_intact(size_t index)
{
    uint64_t id = 0;
    return ioctl(cpu_timers.perf_clocks[index].fd, PERF_EVENT_IOC_ID, &id) == 0 &&
           id == perf.events[index].id;
}

static void close_event(size_t index)
{
    struct perf_clock *clock = &cpu_timers.perf_clocks[index];
    /* A forked child's copy of the descriptor would keep the event going. */
    if (is_intact(index) && ioctl(clock->fd, PERF_EVENT_IOC_DISABLE, 0) == 0)
        close(clock->fd);
    cpu_timers.by_slot[clock->slot].has_perf_clock = false;
    clock->fd = 0;
}

static struct perf_event_attr user_clock(uint64_t period)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period,
        .disabled = true,
        .exclude_kernel = true,
    };
}

bool perf_clocks_are_allowed(void)
{
    return perf_event_try(user_clock(NS_PER_S)) == 0;
}

/* Returns false if we may have no more events. */
static bool open_event(struct thread_listing thread)
{
    size_t index = 0;
    while (index < perf.allowed && cpu_timers.perf_clocks[index].fd)
        index++;
    if (index == perf.allowed)
        return false;
    uint64_t delay = cpu_timer_first_perf_delay(&cpu_timers.by_slot[thread.slot]);
    int fd = perf_event_open(user_clock(delay), thread.tid);
    if (fd < 0) {
        perf.is_refused = fd != -ESRCH && fd != -EMFILE;
        return true;
    }
    uint64_t cpu_time = os_thread_cpu_ns(thread.tid);
    struct event *event = &perf.events[index];
    *event = (struct event){0, thread.tid, cpu_time, cpu_time, now_ns()};
    if (fd <= STDERR_FILENO || ioctl(fd, PERF_EVENT_IOC_ID, &event->id) != 0 ||
        fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread.tid}) != 0 ||
        fcntl(fd, F_SETSIG, perf.signal) != 0 || fcntl(fd, F_SETFL, O_ASYNC) != 0) {
        close(fd);
        return true;
    }
    struct perf_clock *clock = &cpu_timers.perf_clocks[index];
    clock->slot = thread.slot;
    clock->period_ns = (int64_t)cpu_timers.period_ns;
    clock->fd = fd;
    cpu_timers.by_slot[thread.slot].has_perf_clock = true;
    if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0)
        close_event(index);
    return true;
}

static uint64_t status_number(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

/*
 * On a busy machine a thread may get its processor just after each tick, and lose it before the
 * next.
 */
static bool is_missed_by_ticks(struct thread_listing thread, uint64_t cpu_time)
{
    struct activity *last = &perf.by_slot[thread.slot];
    int64_t used = (int64_t)cpu_time - last->at_tick_check.precise;
    if (used >= (int64_t)(TICKS_PER_CHECK * cpu_timers.tick_ns)) {
        int64_t ticks = (int64_t)clock_ns(cpu_clock_of(thread.tid, CPU_CLOCK_TICKS));
        last->is_missed_by_ticks = (ticks - last->at_tick_check.ticks) * MISSED_FACTOR < used;
        last->at_tick_check = (struct cpu_readings){.precise = (int64_t)cpu_time, .ticks = ticks};
    }
    return last->is_missed_by_ticks;
}

/*
 * Decides from the thread's activity since the last decision. Returns `so_far` until the thread has
 * used `enough` CPU time since then.
 */
static bool needs_event(struct thread_listing thread, uint64_t enough, bool so_far)
{
    struct activity *last = &perf.by_slot[thread.slot];
    uint64_t cpu_time = os_thread_cpu_ns(thread.tid);
    if (cpu_time < last->cpu_time + enough)
        return so_far;
    if (perf.is_for_every_thread) {
        last->cpu_time = cpu_time;
        return true;
    }
    char status[4096];
    task_read_file(thread.tid, "status", status, sizeof(status));
    uint64_t waits = status_number(status, "\nvoluntary_ctxt_switches:");
    uint64_t switches = waits + status_number(status, "\nnonvoluntary_ctxt_switches:");
    uint64_t used = cpu_time - last->cpu_time;
    bool in_bursts = (waits - last->waits) * LONG_RUN_NS > used &&
                     (switches - last->switches) * SHORT_RUN_NS < used;
    last->cpu_time = cpu_time;
    last->waits = waits;
    last->switches = switches;
    return is_missed_by_ticks(thread, cpu_time) || in_bursts;
}

/* Adjusts the event's period. Returns false if the thread no longer needs the event. */
static bool review_event(size_t index, uint64_t now)
{
    struct event *event = &perf.events[index];
    struct perf_clock *clock = &cpu_timers.perf_clocks[index];
    uint64_t cpu_time = os_thread_cpu_ns(event->tid);
    if (cpu_time == event->cpu_time)
        return now - event->last_active < (perf.is_crowded ? REVIEW_INTERVAL_NS : IDLE_NS);
    uint64_t counted = 0;
    if (cpu_time < event->cpu_time || !is_intact(index) ||
        read(clock->fd, &counted, sizeof(counted)) != sizeof(counted))
        return false;
    if (!needs_event((struct thread_listing){.slot = clock->slot, .tid = event->tid}, LONG_RUN_NS,
                     true))
        return false;
    event->cpu_time = cpu_time;
    event->last_active = now;
    uint64_t used = cpu_time - event->first_cpu_time;
    double stretch = (double)(counted + LONG_RUN_NS) / (double)(used + LONG_RUN_NS);
    clock->period_ns = (int64_t)((double)cpu_timers.period_ns * (stretch > 1 ? stretch : 1));
    return true;
}

/* Ticks alone sample a thread fairly if it gets a processor as soon as it wakes. */
static void note_if_unfair(struct thread_listing thread, uint64_t used)
{
    struct activity *last = &perf.by_slot[thread.slot];
    uint64_t times[THREAD_TIMES];
    os_thread_read_times(thread.tid, times);
    uint64_t queue_time = times[THREAD_QUEUED];
    if (last->queue_time && queue_time > last->queue_time + used / 4)
        perf.unfair_time += used;
    last->queue_time = queue_time;
}

/*
 * Returns how many descriptors the process can spare for events. We estimate how many it uses from
 * the lowest free number.
 */
static size_t allowance(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int lowest = open("/", O_PATH | O_CLOEXEC);
    if (lowest >= 0)
        close(lowest);
    size_t share = limit.rlim_cur / SHARE_OF_DESCRIPTORS;
    if (lowest < 0 || (rlim_t)lowest > limit.rlim_cur / 2)
        return 0;
    return share < MAX_PERF_CLOCKS ? share : MAX_PERF_CLOCKS;
}

static bool has_given_up(void)
{
    return perf.unfair_time >= NOTED_AFTER_NS;
}

static void close_unneeded_events(uint64_t now)
{
    perf.allowed = allowance();
    for (size_t i = 0; i < MAX_PERF_CLOCKS; i++) {
        if (cpu_timers.perf_clocks[i].fd && (i >= perf.allowed || !review_event(i, now)))
            close_event(i);
    }
}

static void open_needed_events(void)
{
    const struct thread_listing *listed = (const void *)perf.listing.data;
    perf.is_crowded = false;
    for (size_t i = 0; i < perf.listing.size / sizeof(*listed) && !has_given_up(); i++) {
        const struct cpu_timer *timer = &cpu_timers.by_slot[listed[i].slot];
        const struct activity *last = &perf.by_slot[listed[i].slot];
        uint64_t cpu_before = last->cpu_time;
        if ((perf.is_crowded && !perf.is_for_every_thread) || !timer->live ||
            timer->has_perf_clock || !needs_event(listed[i], RECONSIDER_AFTER_NS, false))
            continue;
        if (perf.is_refused)
            note_if_unfair(listed[i], last->cpu_time - cpu_before);
        else if (!open_event(listed[i]))
            perf.is_crowded = true;
        if (perf.is_for_every_thread && !timer->has_perf_clock)
            perf.uncovered_time += last->cpu_time - cpu_before;
    }
}

void perf_clocks_start(int signal, bool is_for_every_thread)
{
    perf.signal = signal;
    perf.is_for_every_thread = is_for_every_thread;
    perf.allowed = allowance();
    perf.by_slot = pages_reserve(MAX_THREADS * sizeof(*perf.by_slot));
}

/* A thread may end before the next review, so at a high rate it gets its event at once. */
void perf_clocks_thread_added(uint32_t slot, pid_t tid)
{
    pthread_mutex_lock(&lock);
    if (perf.by_slot && perf.is_for_every_thread) {
        perf.by_slot[slot] = (struct activity){.cpu_time = os_thread_cpu_ns(tid)};
        perf.is_crowded |= !perf.is_refused && !open_event((struct thread_listing){slot, 0, tid});
    }
    pthread_mutex_unlock(&lock);
}

void perf_clocks_thread_removed(uint32_t slot)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; cpu_timers.by_slot[slot].has_perf_clock && i < MAX_PERF_CLOCKS; i++) {
        if (cpu_timers.perf_clocks[i].fd && cpu_timers.perf_clocks[i].slot == slot)
            close_event(i);
    }
    if (perf.by_slot && perf.by_slot[slot].cpu_time)
        perf.by_slot[slot] = (struct activity){0};
    pthread_mutex_unlock(&lock);
}

void perf_clocks_review(client_set to_warn)
{
    uint64_t now = now_ns();
    if (now < perf.next_review || !perf.by_slot)
        return;
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    threads_list(&perf.listing);
    pthread_mutex_lock(&lock);
    close_unneeded_events(now);
    open_needed_events();
    pthread_mutex_unlock(&lock);
    if (has_given_up())
        clients_warn_once(
            to_warn,
            "The machine was busy and perf events are not allowed, so threads that work in "
            "bursts of a few milliseconds were sampled unevenly within each burst. Their "
            "totals are right. Allow perf_event_open for exact shares.");
    if (perf.uncovered_time >= NOTED_AFTER_NS)
        clients_warn_once(to_warn,
                          "Some threads were sampled only at the kernel's tick, since each needs a "
                          "perf event for more, and corscope uses at most 256 descriptors and a "
                          "sixteenth of `ulimit -n`. Their times are right.");
    uint64_t pause = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * PAUSE_PER_COST;
    perf.next_review = now + (pause > REVIEW_INTERVAL_NS ? pause : REVIEW_INTERVAL_NS);
}

void perf_clocks_close(void)
{
    for (size_t i = 0; i < MAX_PERF_CLOCKS; i++) {
        if (cpu_timers.perf_clocks[i].fd)
            close_event(i);
    }
    pages_release(perf.by_slot, MAX_THREADS * sizeof(*perf.by_slot));
    buffer_free(&perf.listing);
    memset(&perf, 0, sizeof(perf));
}
