#include "shared/platform/os_thread.h"

#include "shared/base/clock.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

void os_thread_sleep_us(unsigned microseconds)
{
    usleep(microseconds);
}

void os_thread_yield(void)
{
    sched_yield();
}

void os_thread_set_name(const char *name)
{
    pthread_setname_np(pthread_self(), name);
}

uintptr_t os_thread_stack_end(void)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return 0;
    void *end;
    size_t size;
    bool is_known = pthread_attr_getstack(&attributes, &end, &size) == 0;
    pthread_attr_destroy(&attributes);
    return is_known ? (uintptr_t)end : 0;
}

bool os_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, size_t stack_size)
{
    /* The new thread inherits our mask, so it is never without one. */
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

void os_thread_prepare_for_managed_code(void)
{
    /* The runtime needs these to turn faults into exceptions, and to suspend the thread. */
    const int runtime_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGRTMIN};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(runtime_signals); i++)
        sigaddset(&signals, runtime_signals[i]);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

bool os_thread_join_unless_stuck(pthread_t thread, unsigned idle_seconds, unsigned max_seconds)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(thread, &clock);
    uint64_t used = 0;
    for (unsigned waited = 0, idle = 0; idle < idle_seconds && waited < max_seconds; waited++) {
        struct timespec deadline = timespec_of_ns(clock_ns(CLOCK_REALTIME) + NS_PER_S);
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return true;
        uint64_t before = used;
        used = clock_ns(clock);
        idle = used == before ? idle + 1 : 0;
    }
    return false;
}
