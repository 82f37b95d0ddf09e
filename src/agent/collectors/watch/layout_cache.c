#include "agent/collectors/watch/layout_cache.h"

#include "agent/collectors/watch/layout_builder.h"
#include "agent/core/callback_guard.h"
#include "agent/core/own_thread.h"
#include "shared/base/clock.h"
#include "shared/platform/linux/pages.h"

#include <pthread.h>
#include <stdlib.h>

enum { SLOTS = 16384, MAX_SHAPES = 10000, MAX_LACKING = 256, MAX_NESTING = 24, PATIENCE_S = 1 };

/* Held to add a shape, and by whoever unloads a module, so that no type dies while it is learnt. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool can_learn;
static struct {
    struct shape *_Atomic *slots;
    struct shape *all;
    size_t count;
    unsigned nesting;
} shapes;

static struct shape *_Atomic *slot_of(ClassID id, const struct shape **found)
{
    size_t index = hash_u64(id) % SLOTS;
    while ((*found = shapes.slots[index]) && (*found)->id != id)
        index = (index + 1) % SLOTS;
    *found = *found && !(*found)->dead ? *found : NULL;
    return &shapes.slots[index];
}

const struct shape *shapes_find(ClassID id, struct buffer *lacking)
{
    const struct shape *shape;
    slot_of(id, &shape);
    if (shape || lacking->size >= MAX_LACKING * sizeof(id))
        return shape;
    if (lacking->size == 0 ||
        memcmp(lacking->data + lacking->size - sizeof(id), &id, sizeof(id)) != 0)
        buffer_add(lacking, &id, sizeof(id));
    return NULL;
}

const struct shape *shapes_find_or_make(ClassID id)
{
    const struct shape *known;
    slot_of(id, &known);
    if (known || shapes.nesting == MAX_NESTING)
        return known;
    struct shape *shape = shapes.count < MAX_SHAPES ? calloc(1, sizeof(*shape)) : NULL;
    if (!shape) {
        can_learn = false;
        return NULL;
    }
    shapes.count++;
    shapes.nesting++;
    shape_make(shape, id);
    shapes.nesting--;
    shape->next = shapes.all;
    shapes.all = shape;
    *slot_of(id, &known) = shape;
    return shape;
}

static bool lock_in_time(void)
{
    struct timespec deadline = timespec_of_ns(clock_ns(CLOCK_REALTIME) + NS_PER_S * 2 * PATIENCE_S);
    return pthread_mutex_timedlock(&lock, &deadline) == 0;
}

static void learn_each(const struct buffer *lacking)
{
    /*
     * Loading a type takes a thread that the runtime knows, and such a thread is answered outside
     * callbacks only if it has made a request like this one, however idle.
     */
    CLR(RequestRevert, 1, &(ModuleID){0}, &(mdMethodDef){0}, &(HRESULT){0});
    if (!lock_in_time())
        return;
    for (struct cursor c = cursor_over(buffer_span(lacking)); can_learn && cursor_more(&c);)
        shapes_find_or_make(cursor_u64(&c));
    pthread_mutex_unlock(&lock);
}

struct lesson {
    struct buffer lacking;
    uint64_t session;
};

static _Atomic uint64_t session;

static void learn(void *argument)
{
    const struct lesson *lesson = argument;
    IN_SESSION_IF(can_learn && lesson->session == session, learn_each(&lesson->lacking));
}

static atomic_uint unfinished;
static _Atomic uint64_t pause_end; /* zero unless the last lesson took too long, or did not start */

static void lesson_free(void *lesson)
{
    buffer_free(&((struct lesson *)lesson)->lacking);
    free(lesson);
    unfinished--;
}

void shapes_learn(struct buffer *lacking)
{
    struct lesson *lesson = shapes_can_learn() ? malloc(sizeof(*lesson)) : NULL;
    if (!lesson) {
        buffer_free(lacking);
        return;
    }
    *lesson = (struct lesson){*lacking, session};
    *lacking = (struct buffer){0};
    pause_end = 0;
    unfinished++;
    if (own_thread_borrow(learn, lesson_free, lesson, PATIENCE_S))
        lesson_free(lesson);
    else
        pause_end = now_ns() + PATIENCE_S * NS_PER_S;
}

/* One slow moment on a busy machine must not cost the rest of the session its values. */
bool shapes_can_learn(void)
{
    return can_learn && (!pause_end || (!unfinished && now_ns() >= pause_end));
}

void shapes_module_unloading(void)
{
    if (!shapes.slots)
        return;
    bool locked = lock_in_time();
    can_learn = can_learn && locked;
    for (size_t i = 0; i < SLOTS; i++) {
        struct shape *shape = shapes.slots[i];
        if (shape && shape->mortal)
            shape->dead = true;
    }
    if (locked)
        pthread_mutex_unlock(&lock);
}

bool shapes_start(void)
{
    session++;
    pause_end = 0;
    shapes.slots = pages_reserve(SLOTS * sizeof(*shapes.slots));
    can_learn = shapes.slots != NULL;
    return shapes.slots;
}

void shapes_stop(void)
{
    can_learn = false;
    for (struct shape *shape = shapes.all, *next; shape; shape = next) {
        next = shape->next;
        shape_free(shape);
    }
    pages_release(shapes.slots, SLOTS * sizeof(*shapes.slots));
    memset(&shapes, 0, sizeof(shapes));
}
