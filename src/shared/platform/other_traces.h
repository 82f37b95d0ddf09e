/*
 * The EventPipe sessions that other tools have in a process.
 *
 * One whose reader has died is ended by its own thread, when it next has something to write. That
 * thread tells the providers outside the runtime's lock, so its "nobody listens" can overtake the
 * news of a session that starts just then, which then gets no events and no error. The thread's
 * exit is the only sign, and starting again is the remedy.
 */
#ifndef CORSCOPE_SHARED_PLATFORM_OTHER_TRACES_H
#define CORSCOPE_SHARED_PLATFORM_OTHER_TRACES_H

#include <stdbool.h>
#include <sys/types.h>

enum { MAX_TRACES = 64, THIS_PROCESS = 0 };

struct other_traces {
    char folder[32];
    pid_t threads[MAX_TRACES];
    size_t count;
};

/* Before starting a session. */
void other_traces_find(struct other_traces *traces, pid_t pid);

/* After starting it: whether any has ended since the last call. Waits a little if there are any. */
bool other_traces_interfered(struct other_traces *traces);

#endif
