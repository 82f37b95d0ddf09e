#include "agent/core/own_thread.h"

#include "agent/core/clr.h"
#include "agent/core/threads.h"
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

struct job {
    void (*work)(void *);
    void (*abandon)(void *);
    void *argument;
    atomic_bool is_over; /* set when the work ends or the caller gives up */
};

static void *run_job(void *argument)
{
    os_thread_prepare_for_managed_code();
    threads_own_started();
    struct job *job = argument;
    job->work(job->argument);
    if (atomic_exchange(&job->is_over, true)) {
        if (job->abandon)
            job->abandon(job->argument);
        free(job);
    }
    return NULL;
}

bool own_thread_run_temporary(void (*work)(void *), void (*abandon)(void *), void *argument,
                              unsigned seconds)
{
    pthread_t thread;
    struct job *job = malloc(sizeof(*job));
    if (job)
        *job = (struct job){work, abandon, argument, false};
    if (!job || !os_thread_start(&thread, run_job, job, MANAGED_STACK_SIZE)) {
        free(job);
        if (abandon)
            abandon(argument);
        return false;
    }
    if (!os_thread_join_unless_stuck(thread, seconds, LONGEST_WAIT_S))
        pthread_detach(thread);
    bool done = atomic_exchange(&job->is_over, true);
    if (done)
        free(job);
    return done;
}
