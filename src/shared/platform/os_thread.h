/* The threads of our own process as the system sees them. A `tid` is the system's id of one. */
#ifndef CORSCOPE_SHARED_PLATFORM_OS_THREAD_H
#define CORSCOPE_SHARED_PLATFORM_OS_THREAD_H

#include "shared/base/buffer.h"

#include <pthread.h>
#include <sys/types.h>

/* The system cuts a thread's name to fit this size, with its NUL. */
enum { THREAD_NAME_SIZE = 16 };

/* These four are signal-safe, and leave errno alone. */
pid_t os_thread_id(void);
void os_thread_own_name(char name[THREAD_NAME_SIZE]);

/* If the system refuses to answer, both return false. */
bool os_thread_exists(pid_t tid);
bool os_thread_has_ended(pid_t tid);

/* These act on the calling thread. A signal may cut the sleep short. */
void os_thread_sleep_us(unsigned microseconds);
void os_thread_yield(void);
void os_thread_set_name(const char *name);

/* Returns the lowest address of the calling thread's stack, or zero if it is not known. */
uintptr_t os_thread_stack_end(void);

/* Starts a thread that never receives a signal that is meant for the application. */
bool os_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, size_t stack_size);

/* A thread from os_thread_start() must call this before it runs managed code. */
void os_thread_prepare_for_managed_code(void);

/*
 * Joins the thread. Gives up, and returns false, once the thread has used no CPU time for
 * `idle_seconds` in a row, or after `max_seconds` in all.
 */
bool os_thread_join_unless_stuck(pthread_t thread, unsigned idle_seconds, unsigned max_seconds);

/* Appends each thread's id as a uint32_t. It may skip a live thread if others exit meanwhile. */
void os_threads_list(struct buffer *tids);

/* Costs much less than a listing. Returns zero if the system does not tell. */
size_t os_threads_count(void);

/* Returns the CPU time that the thread has used, or zero if it has ended. */
uint64_t os_thread_cpu_ns(pid_t tid);

/* Returns false, and an empty name, if the thread has ended. */
bool os_thread_read_name(pid_t tid, char name[THREAD_NAME_SIZE]);

/* Reads how long it has run, and has waited for a processor. On failure both are zero. */
enum { THREAD_RAN, THREAD_QUEUED, THREAD_TIMES };
bool os_thread_read_times(pid_t tid, uint64_t times[THREAD_TIMES]);

/* A thread that waits for a processor or a disk does not count as asleep. */
bool os_thread_is_asleep_or_gone(pid_t tid);

/* Reads where a thread waits in the kernel, without waking it. Returns false if it is running. */
bool os_thread_read_position(pid_t tid, uintptr_t *sp, uintptr_t *pc);

#endif
