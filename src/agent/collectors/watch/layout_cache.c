#include "agent/collectors/watch/layout_cache.h"

#include "agent/collectors/watch/layout_builder.h"
#include "agent/core/callback_guard.h"
#include "agent/core/own_thread.h"
#include "shared/base/clock.h"
#include "shared/platform/pages.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    SLOTS = 16384,
    MAX_LAYOUTS = 10000,
    MAX_MISSING_TYPES = 256,
    MAX_NESTING = 24,
    TIMEOUT_S = 1
};

/* Loading a layout and unloading a module both take this, so no type dies while it is read. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Keeps the cache from being freed during an unload, which can happen for any client. */
static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool can_load;
static struct {
    struct type_layout *_Atomic *slots;
    struct type_layout *all;
    size_t count;
    unsigned nesting;
} layouts;

static struct type_layout *_Atomic *slot_of(ClassID id, const struct type_layout **found)
{
    size_t index = hash_u64(id) % SLOTS;
    while ((*found = layouts.slots[index]) && (*found)->id != id)
        index = (index + 1) % SLOTS;
    *found = *found && !(*found)->dead ? *found : NULL;
    return &layouts.slots[index];
}

const struct type_layout *layout_cache_find(ClassID id, struct buffer *missing_types)
{
    const struct type_layout *layout;
    slot_of(id, &layout);
    if (layout || missing_types->size >= MAX_MISSING_TYPES * sizeof(id))
        return layout;
    if (missing_types->size == 0 ||
        memcmp(missing_types->data + missing_types->size - sizeof(id), &id, sizeof(id)) != 0)
        buffer_add(missing_types, &id, sizeof(id));
    return NULL;
}

const struct type_layout *layout_cache_find_or_make(ClassID id)
{
    const struct type_layout *known;
    slot_of(id, &known);
    if (known || layouts.nesting == MAX_NESTING)
        return known;
    struct type_layout *layout = layouts.count < MAX_LAYOUTS ? calloc(1, sizeof(*layout)) : NULL;
    if (!layout) {
        can_load = false;
        return NULL;
    }
    layouts.count++;
    layouts.nesting++;
    layout_make(layout, id);
    layouts.nesting--;
    layout->next = layouts.all;
    layouts.all = layout;
    *slot_of(id, &known) = layout;
    return layout;
}

static bool lock_in_time(void)
{
    struct timespec deadline = timespec_of_ns(clock_ns(CLOCK_REALTIME) + NS_PER_S * 2 * TIMEOUT_S);
    return pthread_mutex_timedlock(&lock, &deadline) == 0;
}

static void load_each(const struct buffer *missing_types)
{
    /*
     * Loading a type makes this thread known to the runtime. Outside callbacks, the runtime answers
     * such a thread only after it has made a ReJIT request, so this makes one that does nothing.
     */
    CLR(RequestRevert, 1, &(ModuleID){0}, &(mdMethodDef){0}, &(HRESULT){0});
    if (!lock_in_time())
        return;
    for (struct cursor c = cursor_over(buffer_span(missing_types)); can_load && cursor_more(&c);)
        layout_cache_find_or_make(cursor_u64(&c));
    pthread_mutex_unlock(&lock);
}

struct layout_request {
    struct buffer missing_types;
    uint64_t generation;
};

static _Atomic uint64_t generation;

static void load(void *argument)
{
    const struct layout_request *request = argument;
    IN_SESSION_IF(can_load && request->generation == generation,
                  load_each(&request->missing_types));
}

static atomic_uint unfinished;
/* Zero unless the last load took too long, or did not start. */
static _Atomic uint64_t pause_end;

static void layout_request_free(void *request)
{
    buffer_free(&((struct layout_request *)request)->missing_types);
    free(request);
    unfinished--;
}

void layout_cache_load(struct buffer *missing_types)
{
    struct layout_request *request = layout_cache_can_load() ? malloc(sizeof(*request)) : NULL;
    if (!request) {
        buffer_free(missing_types);
        return;
    }
    *request = (struct layout_request){*missing_types, generation};
    *missing_types = (struct buffer){0};
    pause_end = 0;
    unfinished++;
    if (own_thread_run_temporary(load, layout_request_free, request, TIMEOUT_S))
        layout_request_free(request);
    else
        pause_end = now_ns() + TIMEOUT_S * NS_PER_S;
}

/* Loading resumes after a pause, since one slow load may only mean that the machine was busy. */
bool layout_cache_can_load(void)
{
    return can_load && (!pause_end || (!unfinished && now_ns() >= pause_end));
}

void layout_cache_module_unloading(void)
{
    pthread_mutex_lock(&slots_lock);
    bool locked = layouts.slots && lock_in_time();
    can_load = can_load && locked;
    for (size_t i = 0; layouts.slots && i < SLOTS; i++) {
        struct type_layout *layout = layouts.slots[i];
        if (layout && layout->collectible)
            layout->dead = true;
    }
    if (locked)
        pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&slots_lock);
}

bool layout_cache_start(void)
{
    pause_end = 0;
    pthread_mutex_lock(&slots_lock);
    if (!layouts.slots)
        layouts.slots = pages_reserve(SLOTS * sizeof(*layouts.slots));
    can_load = layouts.slots != NULL;
    pthread_mutex_unlock(&slots_lock);
    return layouts.slots;
}

void layout_cache_stop(void)
{
    can_load = false;
    generation++;
}

void layout_cache_free(void)
{
    pthread_mutex_lock(&slots_lock);
    for (struct type_layout *layout = layouts.all, *next; layout; layout = next) {
        next = layout->next;
        layout_free(layout);
    }
    pages_release(layouts.slots, SLOTS * sizeof(*layouts.slots));
    memset(&layouts, 0, sizeof(layouts));
    pthread_mutex_unlock(&slots_lock);
}
