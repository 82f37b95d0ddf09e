#include "agent/core/linux/seccomp.h"

#include "machine.h"
#include "shared/base/clock.h"
#include "shared/base/cursor.h"
#include "shared/platform/os_thread.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The arguments make each call fail or do nothing, but match what filters usually look at. */
static const struct call {
    enum seccomp_feature feature;
    long number;
    long first;
    long second;
} calls[] = {
    {FEATURE_REAPING, SYS_wait4, -1, 0},
    {FEATURE_AGENT, SYS_socket, AF_UNIX, -1},
    {FEATURE_AGENT, SYS_bind, -1, 0},
    {FEATURE_AGENT, SYS_listen, -1, 0},
    {FEATURE_AGENT, SYS_accept4, -1, 0},
    {FEATURE_AGENT, SYS_connect, -1, 0},
    {FEATURE_AGENT, SYS_getsockopt, -1, SOL_SOCKET},
    {FEATURE_AGENT, SYS_sendto, -1, 0},
    {FEATURE_AGENT, SYS_recvfrom, -1, 0},
    {FEATURE_AGENT, SYS_poll, 0, 0},
    {FEATURE_AGENT, SYS_fchmod, -1, 0},
    {FEATURE_AGENT, SYS_pwrite64, -1, 0},
    {FEATURE_AGENT, SYS_memfd_create, 0, 0},
    {FEATURE_AGENT, SYS_mkdir, 0, 0},
    {FEATURE_AGENT, SYS_unlinkat, -1, 0},
    {FEATURE_AGENT, SYS_uname, 0, 0},
    {FEATURE_AGENT, SYS_geteuid, 0, 0},
    {FEATURE_AGENT, SYS_tgkill, -1, 0},
    {FEATURE_AGENT, SYS_clock_nanosleep, CLOCK_REALTIME, 0},
    {FEATURE_AGENT, SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, 0},
    {FEATURE_TIMERS, SYS_timer_create, INT32_MAX, 0},
    {FEATURE_TIMERS, SYS_timer_settime, -1, 0},
    {FEATURE_TIMERS, SYS_timer_delete, -1, 0},
    {FEATURE_TIMERS, SYS_clock_getres, CLOCK_MONOTONIC_COARSE, 0},
    {FEATURE_TIMERS, SYS_prctl, PR_GET_NAME, 0},
    {FEATURE_PERF_EVENTS, SYS_perf_event_open, 0, 0},
    {FEATURE_PERF_EVENTS, SYS_ioctl, -1, PERF_EVENT_IOC_ID},
    {FEATURE_PERF_EVENTS, SYS_ioctl, -1, PERF_EVENT_IOC_PERIOD},
    {FEATURE_PERF_EVENTS, SYS_ioctl, -1, PERF_EVENT_IOC_ENABLE},
    {FEATURE_PERF_EVENTS, SYS_ioctl, -1, PERF_EVENT_IOC_DISABLE},
    {FEATURE_PERF_EVENTS, SYS_fcntl, -1, F_SETOWN_EX},
    {FEATURE_PERF_EVENTS, SYS_fcntl, -1, F_SETSIG},
    {FEATURE_VM_READ, SYS_process_vm_readv, -1, 0},
    {FEATURE_RESIDENCY, SYS_mincore, 1, 0},
    {FEATURE_CODE_WRITE, SYS_process_vm_writev, -1, 0},
    {FEATURE_CODE_WRITE, SYS_mremap, 1, 0},
};

/* If we cannot start a child, we treat every optional feature as forbidden. */
#define UNTRIED (~(1U << FEATURE_AGENT))

/* A bit for each forbidden feature. Signal handlers and callbacks read it, on any thread. */
static atomic_uint forbidden;

/* The child shares our memory, so after it is killed `next` tells us which call did it. */
struct trial {
    size_t next;
    unsigned forbidden;
    long was_dumpable;
    bool has_begun;
};

/*
 * The child turns core dumps off, because its dump would contain the application's memory, and
 * before Linux 5.16 would kill the application too.
 */
__attribute__((no_sanitize_address)) static void make_calls(void *argument)
{
    volatile struct trial *trial = argument;
    if (trial->was_dumpable < 0)
        trial->was_dumpable = machine_syscall(SYS_prctl, PR_GET_DUMPABLE, 0, 0, 0);
    trial->has_begun = machine_syscall(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0) == 0;
    for (; trial->has_begun && trial->next < COUNT_OF(calls); trial->next++) {
        const struct call *call = &calls[trial->next];
        if (!(trial->forbidden >> call->feature & 1))
            syscall(call->number, call->first, call->second, 0, 0, 0, 0);
    }
}

/*
 * Sharing memory saves copying the heap's page tables, which would pause the application. We start
 * the child with the call that libc uses for threads, since the filter must allow that one. The
 * child sends no SIGCHLD, and the application's waits do not see it.
 */
static long run_child(struct trial *trial)
{
    enum { CLONE3_CALL = 435, FLAGS = CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_FS };
    const uint64_t arguments[8] = {FLAGS};
    long child = -ENOSYS;
    if (strverscmp(gnu_get_libc_version(), "2.34") >= 0)
        child = machine_call_in_child(CLONE3_CALL, (uintptr_t)arguments, sizeof(arguments),
                                      make_calls, trial);
    return child == -ENOSYS ? machine_call_in_child(SYS_clone, FLAGS, 0, make_calls, trial) : child;
}

/* Returns a bit for each feature whose calls kill the child. */
static unsigned try_calls(void)
{
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    struct trial trial = {.was_dumpable = -1};
    while (trial.next < COUNT_OF(calls)) {
        long child = run_child(&trial);
        if (child < 0 || !trial.has_begun) {
            trial.forbidden |= UNTRIED;
            break;
        }
        if (trial.next < COUNT_OF(calls))
            trial.forbidden |= 1U << calls[trial.next++].feature;
        if (!(trial.forbidden >> FEATURE_REAPING & 1))
            waitpid((pid_t)child, NULL, (int)__WCLONE);
    }
    if (trial.was_dumpable == 1)
        prctl(PR_SET_DUMPABLE, 1, 0, 0, 0);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return trial.forbidden;
}

/* Returns how many filters a thread has, or -1 if unknown. An old kernel tells only zero or one. */
static long count_filters(pid_t thread)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/task/%d/status", thread);
    FILE *status = fopen(path, "re");
    long count = status ? 0 : -1;
    for (char line[128]; status && fgets(line, sizeof(line), status);) {
        if (span_starts_with(span_of_string(line), "Seccomp:"))
            count = strtol(strchr(line, ':') + 1, NULL, 10) != 0;
        else if (span_starts_with(span_of_string(line), "Seccomp_filters:"))
            count = strtol(strchr(line, ':') + 1, NULL, 10);
    }
    if (status)
        (void)fclose(status);
    return count;
}

static long count_own_filters(void)
{
    return count_filters(os_thread_id());
}

void seccomp_examine(void)
{
    static long examined_count;
    long count = count_own_filters();
    /* If we could not start a child last time, we try again. */
    if (count != examined_count || forbidden == UNTRIED)
        forbidden = try_calls();
    examined_count = count;
}

bool seccomp_has_stricter_thread(void)
{
    long own_count = count_own_filters();
    bool found = false;
    struct buffer tids = {0};
    os_threads_list(&tids);
    for (struct cursor c = cursor_over(buffer_span(&tids));
         own_count >= 0 && !found && cursor_more(&c);)
        found = count_filters((pid_t)cursor_u32(&c)) > own_count;
    buffer_free(&tids);
    return found;
}

bool seccomp_allows(enum seccomp_feature feature)
{
    return !(forbidden >> feature & 1);
}
