#include "agent/core/own_thread.h"

#include "agent/core/clr.h"
#include "shared/format/agent_protocol.h"
#include "shared/platform/os_thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { STACK_SIZE = 1 << 20, MANAGED_STACK_SIZE = 8 << 20, LONGEST_WAIT_S = 120 };

static void (*thread_work)(void);

static void *run(void *argument)
{
    (void)argument;
    os_thread_set_name(AGENT_THREAD_NAME);
    clr->vtbl->InitializeCurrentThread(clr);
    thread_work();
    return NULL;
}

bool own_thread_start_helper(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    return os_thread_start(&thread, work, argument, STACK_SIZE) && pthread_detach(thread) == 0;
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
    os_thread_prepare_for_managed_code();
    struct errand *errand = argument;
    errand->work(errand->argument);
    if (atomic_exchange(&errand->settled, true)) {
        if (errand->abandon)
            errand->abandon(errand->argument);
        free(errand);
    }
    return NULL;
}

bool own_thread_borrow(void (*work)(void *), void (*abandon)(void *), void *argument,
                       unsigned seconds)
{
    pthread_t thread;
    struct errand *errand = malloc(sizeof(*errand));
    if (errand)
        *errand = (struct errand){work, abandon, argument, false};
    if (!errand || !os_thread_start(&thread, run_errand, errand, MANAGED_STACK_SIZE)) {
        free(errand);
        if (abandon)
            abandon(argument);
        return false;
    }
    if (!os_thread_join_unless_stuck(thread, seconds, LONGEST_WAIT_S))
        pthread_detach(thread);
    bool done = atomic_exchange(&errand->settled, true);
    if (done)
        free(errand);
    return done;
}
