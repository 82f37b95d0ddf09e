/*
 * Every thread of the process. The runtime announces managed threads as they start; its GC threads
 * and those of native libraries are found in the system's list. Each has a slot number, by which
 * collectors and samples refer to it.
 */
#ifndef CORSCOPE_AGENT_CORE_THREADS_H
#define CORSCOPE_AGENT_CORE_THREADS_H

#include "agent/core/clr.h"
#include "shared/rotation/definition_table.h"

#include <sys/types.h>

enum { MAX_THREADS = 32768 };

/* Called with the table locked, so never twice at once. */
struct thread_observer {
    void (*added)(uint32_t slot, pid_t tid);
    void (*removed)(uint32_t slot);
};

/* Tells the observer of every known thread at once, and from then on of changes. */
void threads_observe(const struct thread_observer *observer);

/* Reports every thread as removed, and tells the observer no more. */
void threads_unobserve(void);

/* From the runtime's callbacks, on any thread. */
void threads_managed_started(ThreadID id, pid_t tid);
void threads_managed_named(ThreadID id, const WCHAR *name, size_t length);
void threads_managed_ended(ThreadID id);

/* Zero if the thread has not started, or was never announced. */
pid_t threads_managed_tid(ThreadID id);

/* Those that have started. None of them is destroyed until this returns. */
void threads_each_managed(void (*visit)(ThreadID id, void *context), void *context);

/* The rest is for the agent's thread. */
bool threads_start(void);
void threads_stop(void);

/* Reads the whole list only when that is likely to pay. True if it found a new thread. */
bool threads_scan(void);

/* Frees the slots of threads that had ended by the last scan. Drain their samples first. */
void threads_recycle(void);

/* A slot is reused, so its serial tells one thread from the next. */
struct thread_listing {
    uint32_t slot;
    uint32_t serial;
    pid_t tid;
};

/* Replaces the content of `out` with a listing of each live thread but the caller. */
void threads_list(struct buffer *out);

/* The thread's id in the recording. Writes its record if that is new or its name has changed. */
uint32_t threads_define(uint32_t slot, const char *comm);

/* The same for a thread that may have ended since the last recycling. Zero for zero. */
uint32_t threads_define_tid(pid_t tid);

void threads_hold(struct definition_table *definitions);

/* How many threads found no slot. */
uint64_t threads_overflowed(void);

#endif
