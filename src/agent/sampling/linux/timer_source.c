/* The source of samples on Linux: a POSIX timer for each thread, and perf events for some. */
#include "agent/sampling/sample_source.h"

#include "agent/core/linux/seccomp.h"
#include "agent/sampling/linux/cpu_timer.h"
#include "agent/sampling/linux/fault_stacks.h"
#include "agent/sampling/linux/perf_clocks.h"
#include "agent/sampling/linux/perf_event.h"
#include "agent/unwind/memory.h"
#include "machine.h"
#include "shared/base/clock.h"
#include "shared/format/agent_protocol.h"
#include "shared/platform/os_thread.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * We try SIGURG first because a process ignores it by default. So the process survives if it resets
 * its handlers, or if a signal is pending across an exec. We skip a signal that the application
 * handles.
 */
static const int candidate_signals[] = {SIGURG, SIGPROF, SIGVTALRM};

static struct {
    int signal; /* zero while the source is stopped */
    uint64_t timer_count;
    uint64_t timer_limit;
    atomic_bool timer_refused;
    bool has_perf_events;
    bool gives_every_thread_an_event;
} source;

void sample_source_remove_thread(uint32_t slot)
{
    struct cpu_timer *timer = &cpu_timers.by_slot[slot];
    if (timer->live) {
        perf_clocks_thread_removed(slot);
        timer->live = false;
        syscall(SYS_timer_delete, timer->id);
        source.timer_count--;
    }
}

void sample_source_add_thread(uint32_t slot, pid_t tid)
{
    int id;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = source.signal,
        .sigev_value.sival_int = (int)slot,
        ._sigev_un._tid = tid,
    };
    if (source.timer_count >= source.timer_limit ||
        syscall(SYS_timer_create, cpu_clock_of(tid, CPU_CLOCK_TICKS), &event, &id) != 0) {
        /* The call also fails for a thread that has ended, which needs no warning. */
        if (os_thread_cpu_ns(tid))
            source.timer_refused = true;
        return;
    }
    source.timer_count++;
    cpu_timer_start(&cpu_timers.by_slot[slot], tid, id, source.gives_every_thread_an_event);
    perf_clocks_thread_added(slot, tid);
}

static bool signal_is_ours(int signal)
{
    struct sigaction current;
    return sigaction(signal, NULL, &current) == 0 && current.sa_sigaction == cpu_timer_handler;
}

static bool claim_signal(int signal)
{
    /* We leave out SA_ONSTACK, because the runtime's alternate stack has no room to spare. */
    struct sigaction action = {.sa_sigaction = cpu_timer_handler,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    struct sigaction current;
    return sigaction(signal, NULL, &current) == 0 &&
           (current.sa_handler == SIG_DFL || current.sa_sigaction == cpu_timer_handler) &&
           sigaction(signal, &action, NULL) == 0;
}

/* Each timer uses up one of the user's queued signals, which the runtime needs for suspension. */
static uint64_t timer_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_SIGPENDING, &limit) == 0 ? limit.rlim_cur / 2 : MAX_THREADS;
}

static bool can_probe_memory(void)
{
    uintptr_t word = 0;
    return memory_read_word(&(struct memory){0}, (uintptr_t)&source, &word) &&
           !memory_read_word(&(struct memory){0}, SMALLEST_PAGE_SIZE, &word);
}

const char *sample_source_check(void)
{
    struct timespec tick;
    /* The signal handler makes system calls on every thread, so each thread's filter matters. */
    if (!seccomp_allows(FEATURE_TIMERS) || seccomp_has_stricter_thread())
        return "Running threads are not sampled: the process's seccomp filter would, or might, "
               "kill it for using a timer. Allow timer_create, timer_settime and timer_delete "
               "(@timer in systemd), with one filter for all threads.";
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0 || timespec_ns(tick) == 0 ||
        !can_probe_memory())
        return "Sampling of running threads is off: this kernel or sandbox lacks what corscope "
               "needs to walk stacks safely.";
    /* The coarse clock advances once a tick, and no CPU timer can fire more often. */
    cpu_timers.tick_ns = timespec_ns(tick);
    source.has_perf_events = perf_clocks_are_allowed();
    return NULL;
}

uint64_t sample_source_shortest_period(void)
{
    return source.has_perf_events ? NS_PER_S / MAX_CPU_HZ : cpu_timers.tick_ns;
}

uint64_t sample_source_shortest_cheap_period(void)
{
    return cpu_timers.tick_ns;
}

const char *sample_source_explain_period(void)
{
    if (source.has_perf_events)
        return NULL;
    return "To sample faster than the kernel's tick, corscope needs perf events, which this "
           "process may not open. " PERF_EVENTS_REMEDY;
}

const char *sample_source_start(struct sampling_plan plan)
{
    cpu_timers.period_ns = plan.period_ns;
    source.timer_limit = timer_limit();
    source.gives_every_thread_an_event =
        plan.period_ns < cpu_timers.tick_ns || plan.tells_kernel_time;
    for (size_t i = 0; i < COUNT_OF(candidate_signals); i++) {
        if (claim_signal(candidate_signals[i]) && fault_stacks_install(candidate_signals[i])) {
            source.signal = candidate_signals[i];
            perf_clocks_start(source.signal, source.gives_every_thread_an_event);
            return NULL;
        }
    }
    return "Sampling of running threads is off from here on: the application uses SIGURG, SIGPROF "
           "and SIGVTALRM, and corscope needs one of them.";
}

void sample_source_stop(void)
{
    perf_clocks_close();
    source.signal = 0;
}

bool sample_source_needs_restart(void)
{
    return !signal_is_ours(source.signal);
}

void sample_source_include_own_thread(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGURG);
    pthread_sigmask(source.signal == SIGURG ? SIG_UNBLOCK : SIG_BLOCK, &signals, NULL);
}

void sample_source_review(client_set to_warn)
{
    if (source.timer_refused || threads_overflowed())
        clients_warn_once(to_warn,
                          "Some threads were not sampled, because no timer could be made for them. "
                          "Raise the limit on pending signals (ulimit -i).");
    if (source.signal)
        perf_clocks_review(to_warn);
    sample_source_include_own_thread();
}

void sample_source_release(void)
{
    fault_stacks_remove();
    /*
     * The other signals would end the process if one were still pending, so we keep handling them.
     */
    if (signal_is_ours(SIGURG))
        signal(SIGURG, SIG_DFL);
    memset(&source, 0, sizeof(source));
}
