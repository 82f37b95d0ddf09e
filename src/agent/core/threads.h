/*
 * A table of every thread in the process. The runtime announces managed threads as they start. We
 * find its GC threads, and those of native libraries, by scanning the system's list. Each thread
 * has a slot number, by which collectors and samples refer to it.
 */
#ifndef CORSCOPE_AGENT_CORE_THREADS_H
#define CORSCOPE_AGENT_CORE_THREADS_H

#include "agent/core/clr.h"
#include "shared/rotation/definition_table.h"

#include <sys/types.h>

enum { MAX_THREADS = 32768 };

/* We call these with the table locked, so two calls never overlap. */
struct thread_observer {
    void (*added)(uint32_t slot, pid_t tid);
    void (*removed)(uint32_t slot);
    void (*own_thread_started)(void); /* runs on that thread, once it has been added */
};

/* Reports every known thread to the observer as added, and from then on reports each change. */
void threads_observe(const struct thread_observer *observer);

/* Reports every thread as removed, and then forgets the observer. */
void threads_unobserve(void);

/* The runtime's callbacks call these, on any thread. */
void threads_managed_started(ThreadID id, pid_t tid);
void threads_managed_named(ThreadID id, const WCHAR *name, size_t length);
void threads_managed_ended(ThreadID id);

/*
 * A short-lived thread of the agent's calls this as it starts. No scan would find it, since the
 * agent's thread is waiting for it to end.
 */
void threads_own_started(void);

/* Returns zero if the thread has not started, or the runtime never announced it. */
pid_t threads_managed_tid(ThreadID id);

/* The runtime's id of the thread in each slot, or zero. A signal handler may read its own. */
extern _Atomic ThreadID threads_managed_ids[MAX_THREADS];

/* Visits the managed threads that have started. The runtime can destroy none of them meanwhile. */
void threads_each_managed(void (*visit)(ThreadID id, void *context), void *context);

/* The rest is for the agent's thread. */
bool threads_start(void);
void threads_stop(void);

/*
 * Lists the system's threads if their number has changed or the last scan was long ago. Returns
 * true if it found a new thread.
 */
bool threads_scan(void);

/* Frees the slots of threads that had ended by the last scan. Drain their samples first. */
void threads_recycle(void);

/* Slots are reused, so `serial` tells a thread from the next one in its slot. */
struct thread_listing {
    uint32_t slot;
    uint32_t serial;
    pid_t tid;
};

/* Replaces the content of `out` with a listing of each live thread but the caller. */
void threads_list(struct buffer *out);

/* Returns the thread's id in the recording. Writes its record if it is new or has been renamed. */
uint32_t threads_define(uint32_t slot, const char *comm);

/* Does the same for a thread that may have ended since threads_recycle(). Tid zero gives zero. */
uint32_t threads_define_tid(pid_t tid);

void threads_hold(struct definition_table *definitions);

/* Returns how many threads did not fit in the table. */
uint64_t threads_overflowed(void);

#endif
