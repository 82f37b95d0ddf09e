#include "agent/own_thread.h"

#include "agent/clr.h"

#include <pthread.h>
#include <signal.h>

enum { STACK_SIZE = 1 << 20 };

static void (*thread_work)(void);

static void *run(void *argument)
{
    (void)argument;
    pthread_setname_np(pthread_self(), "corscope");
    clr->vtbl->InitializeCurrentThread(clr);
    thread_work();
    return NULL;
}

bool own_thread_start(void (*work)(void))
{
    thread_work = work;
    /* The application's signals must not land on our thread. */
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool started = pthread_create(&thread, &attributes, run, NULL) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}
