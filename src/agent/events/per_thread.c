#include "agent/events/per_thread.h"

#include "agent/core/callback_guard.h"
#include "agent/events/event_queue.h"
#include "agent/events/events.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

#include <string.h>

pthread_key_t per_thread_key;

static bool has_key;
static struct per_thread *_Atomic first;

/* The state may belong to a session that has just ended, so we touch it only if it is listed. */
static void give_back(void *state)
{
    pid_t tid = os_thread_id();
    for (struct per_thread *listed = first; listed; listed = listed->next) {
        if (listed == state && listed->tid == tid)
            listed->tid = 0;
    }
}

static void thread_ended(void *state)
{
    IN_SESSION_IF(events_ready, give_back(state));
}

static struct per_thread *take_spare(pid_t tid)
{
    for (struct per_thread *state = first; state; state = state->next) {
        pid_t none = 0;
        if (state->tid == 0 && atomic_compare_exchange_strong(&state->tid, &none, tid)) {
            memset(state->parts, 0, sizeof(state->parts));
            return state;
        }
    }
    return NULL;
}

static struct per_thread *make(pid_t tid)
{
    struct per_thread *state = pages_reserve(sizeof(*state));
    if (!state)
        return NULL;
    state->tid = tid;
    state->next = first;
    while (!atomic_compare_exchange_weak(&first, &state->next, state))
        continue;
    return state;
}

struct per_thread *per_thread_get(void)
{
    struct per_thread *state = per_thread_find();
    if (state)
        return state;
    pid_t tid = os_thread_id();
    state = take_spare(tid);
    if (!state)
        state = make(tid);
    if (state && pthread_setspecific(per_thread_key, state) == 0)
        return state;
    if (state)
        state->tid = 0;
    event_queue_lost++;
    return NULL;
}

bool per_thread_start(void)
{
    /* Each session has a new key, so that no thread can find its state from an earlier session. */
    has_key = pthread_key_create(&per_thread_key, thread_ended) == 0;
    return has_key;
}

void per_thread_stop(void)
{
    if (has_key)
        pthread_key_delete(per_thread_key);
    has_key = false;
    for (struct per_thread *state = atomic_exchange(&first, NULL), *next; state; state = next) {
        next = state->next;
        pages_release(state, sizeof(*state));
    }
}

void per_thread_reset(enum thread_part part, size_t size)
{
    /* We write only bytes that are not zero, so that untouched pages stay out of memory. */
    for (struct per_thread *state = first; state; state = state->next) {
        uint8_t *bytes = state->parts[part];
        for (size_t i = 0; i < size; i++) {
            if (bytes[i])
                bytes[i] = 0;
        }
    }
}

struct per_thread *per_thread_first(void)
{
    return first;
}
