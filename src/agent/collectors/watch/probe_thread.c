#include "agent/collectors/watch/probe_thread.h"

#include "machine.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

#include <pthread.h>
#include <stdlib.h>

/* Room for the deepest value, and for a signal's frame on top of it. */
enum { ROOM_NEEDED = 64 << 10, SPARE_STACK_SIZE = 4 * ROOM_NEEDED, STACK_ALIGNMENT = 16 };

static pthread_key_t key;
static bool has_key;

static void thread_ended(void *thread)
{
    pages_release(((struct probe_thread *)thread)->spare_stack, SPARE_STACK_SIZE);
    free(thread);
}

/* If this fails, `stack_end` stays zero, and run() always uses the spare stack. */
static void find_stack_end(void *argument)
{
    struct probe_thread *thread = argument;
    thread->stack_end = os_thread_stack_end();
}

static bool run(struct probe_thread *thread, void (*work)(void *), void *argument)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (thread->stack_end && here - thread->stack_end >= ROOM_NEEDED) {
        work(argument);
        return true;
    }
    if (!thread->spare_stack && !(thread->spare_stack = pages_reserve(SPARE_STACK_SIZE)))
        return false;
    /* The cache of stack walks is keyed by the stack pointer, so this must vary with the depth. */
    size_t top = SPARE_STACK_SIZE - ROOM_NEEDED + here % ROOM_NEEDED;
    machine_call_on_stack(work, argument, thread->spare_stack + top - top % STACK_ALIGNMENT);
    return true;
}

struct probe_thread *probe_thread_get(void)
{
    struct probe_thread *thread = pthread_getspecific(key);
    if (thread || !(thread = calloc(1, sizeof(*thread))))
        return thread;
    if (pthread_setspecific(key, thread) != 0) {
        free(thread);
        return NULL;
    }
    run(thread, find_stack_end, thread);
    pages_release(thread->spare_stack, SPARE_STACK_SIZE);
    thread->spare_stack = NULL;
    return thread;
}

bool probe_thread_run(void (*work)(void *), void *argument)
{
    struct probe_thread *thread = probe_thread_get();
    return thread && run(thread, work, argument);
}

bool probe_threads_start(void)
{
    has_key = has_key || pthread_key_create(&key, thread_ended) == 0;
    return has_key;
}
