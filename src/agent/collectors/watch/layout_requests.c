#include "agent/collectors/watch/layout_requests.h"

#include "agent/collectors/watch/layout_cache.h"
#include "agent/core/callback_guard.h"
#include "agent/core/own_thread.h"
#include "shared/format/agent_protocol.h"
#include "shared/platform/os_thread.h"

#include <pthread.h>

/* This is short because a garbage collection has to wait until the sleep is over. */
enum { SLEEP_US = 50 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct buffer wanted;
static uint64_t asked;
static uint64_t begun;
static _Atomic uint64_t ended;
static _Atomic uintptr_t generation;

static void *serve_requests(void *own_generation)
{
    os_thread_set_name(AGENT_THREAD_NAME);
    pthread_mutex_lock(&lock);
    while (generation == (uintptr_t)own_generation) {
        if (asked == begun) {
            pthread_cond_wait(&changed, &lock);
            continue;
        }
        struct buffer types = wanted;
        wanted = (struct buffer){0};
        uint64_t request = begun = asked;
        pthread_mutex_unlock(&lock);
        IN_SESSION_IF(generation == (uintptr_t)own_generation, layout_cache_load(&types));
        buffer_free(&types);
        pthread_mutex_lock(&lock);
        ended = request > ended ? request : ended;
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

uint64_t layout_requests_add(struct buffer *missing_types)
{
    pthread_mutex_lock(&lock);
    buffer_add_span(&wanted, buffer_span(missing_types));
    uint64_t request = asked = begun + 1;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    buffer_free(missing_types);
    return request;
}

bool layout_requests_wait(uint64_t request)
{
    if (ended < request)
        os_thread_sleep_us(SLEEP_US);
    return ended >= request;
}

bool layout_requests_start(void)
{
    return own_thread_start_helper(serve_requests, (void *)generation);
}

void layout_requests_stop(void)
{
    pthread_mutex_lock(&lock);
    generation++;
    asked = begun;
    buffer_free(&wanted);
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}
