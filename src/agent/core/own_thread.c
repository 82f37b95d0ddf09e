#include "agent/core/own_thread.h"

#include "agent/core/clr.h"
#include "shared/base/clock.h"
#include "shared/base/cursor.h"
#include "shared/format/agent_protocol.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { STACK_SIZE = 1 << 20, MANAGED_STACK_SIZE = 8 << 20, LONGEST_WAIT_S = 120 };

static void (*thread_work)(void);

static void *run(void *argument)
{
    (void)argument;
    pthread_setname_np(pthread_self(), AGENT_THREAD_NAME);
    clr->vtbl->InitializeCurrentThread(clr);
    thread_work();
    return NULL;
}

static bool create(pthread_t *thread, void *(*start)(void *), void *argument, size_t stack_size)
{
    /* The application's signals must not land on our thread. */
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    bool started = pthread_create(thread, &attributes, start, argument) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

bool own_thread_start_helper(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    return create(&thread, work, argument, STACK_SIZE) && pthread_detach(thread) == 0;
}

bool own_thread_start(void (*work)(void))
{
    thread_work = work;
    return own_thread_start_helper(run, NULL);
}

struct errand {
    void (*work)(void *);
    void (*abandon)(void *);
    void *argument;
    atomic_bool settled; /* by whichever comes first: the work's end or the deadline */
};

static void *run_errand(void *argument)
{
    /* Managed code depends on these. */
    const int runtime_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGRTMIN};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(runtime_signals); i++)
        sigaddset(&signals, runtime_signals[i]);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);

    struct errand *errand = argument;
    errand->work(errand->argument);
    if (atomic_exchange(&errand->settled, true)) {
        if (errand->abandon)
            errand->abandon(errand->argument);
        free(errand);
    }
    return NULL;
}

/* A thread that is slow, as all are in an overloaded process, is not one that is stuck. */
static bool join_unless_stuck(pthread_t thread, unsigned seconds)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(thread, &clock);
    uint64_t used = 0;
    for (unsigned waited = 0, idle = 0; idle < seconds && waited < LONGEST_WAIT_S; waited++) {
        struct timespec deadline = timespec_of_ns(clock_ns(CLOCK_REALTIME) + NS_PER_S);
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return true;
        uint64_t before = used;
        used = clock_ns(clock);
        idle = used == before ? idle + 1 : 0;
    }
    return false;
}

bool own_thread_borrow(void (*work)(void *), void (*abandon)(void *), void *argument,
                       unsigned seconds)
{
    pthread_t thread;
    struct errand *errand = malloc(sizeof(*errand));
    if (errand)
        *errand = (struct errand){work, abandon, argument, false};
    if (!errand || !create(&thread, run_errand, errand, MANAGED_STACK_SIZE)) {
        free(errand);
        if (abandon)
            abandon(argument);
        return false;
    }
    if (!join_unless_stuck(thread, seconds))
        pthread_detach(thread);
    bool done = atomic_exchange(&errand->settled, true);
    if (done)
        free(errand);
    return done;
}
