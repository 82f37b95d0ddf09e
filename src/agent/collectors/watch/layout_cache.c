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

/* Held to add a layout, and by whoever unloads a module, so that no type dies while it is learnt.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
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
     * Loading a type takes a thread that the runtime knows, and such a thread is answered outside
     * callbacks only if it has made a request like this one, however idle.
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
    uint64_t session;
};

static _Atomic uint64_t session;

static void learn(void *argument)
{
    const struct layout_request *request = argument;
    IN_SESSION_IF(can_load && request->session == session, load_each(&request->missing_types));
}

static atomic_uint unfinished;
static _Atomic uint64_t
    pause_end; /* zero unless the last layout request took too long, or did not start */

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
    *request = (struct layout_request){*missing_types, session};
    *missing_types = (struct buffer){0};
    pause_end = 0;
    unfinished++;
    if (own_thread_borrow(learn, layout_request_free, request, TIMEOUT_S))
        layout_request_free(request);
    else
        pause_end = now_ns() + TIMEOUT_S * NS_PER_S;
}

/* One slow moment on a busy machine must not cost the rest of the session its values. */
bool layout_cache_can_load(void)
{
    return can_load && (!pause_end || (!unfinished && now_ns() >= pause_end));
}

void layout_cache_module_unloading(void)
{
    if (!layouts.slots)
        return;
    bool locked = lock_in_time();
    can_load = can_load && locked;
    for (size_t i = 0; i < SLOTS; i++) {
        struct type_layout *layout = layouts.slots[i];
        if (layout && layout->mortal)
            layout->dead = true;
    }
    if (locked)
        pthread_mutex_unlock(&lock);
}

bool layout_cache_start(void)
{
    session++;
    pause_end = 0;
    layouts.slots = pages_reserve(SLOTS * sizeof(*layouts.slots));
    can_load = layouts.slots != NULL;
    return layouts.slots;
}

void layout_cache_stop(void)
{
    can_load = false;
    for (struct type_layout *layout = layouts.all, *next; layout; layout = next) {
        next = layout->next;
        layout_free(layout);
    }
    pages_release(layouts.slots, SLOTS * sizeof(*layouts.slots));
    memset(&layouts, 0, sizeof(layouts));
}
