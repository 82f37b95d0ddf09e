#include "agent/collectors/watch/operations.h"

#include "agent/collectors/watch/hits.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_WAITING = 10000, MAX_WAITING_BYTES = 16 << 20 };

struct waiting {
    ObjectHandleID handle;
    struct call call;
};

/* Its holders never wait for a collection, so it may be taken while those are held off. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct probe_frame *first_steps;
static struct idmap by_address;
static size_t waiting_bytes;
static atomic_bool moved;
static atomic_size_t under_way;
static atomic_int admitted;

/* As a layout's `task_offset`, for the machine of fsharp_tasks.h. */
static uint32_t shared_task_offset(const struct type_layout *layout)
{
    static const char *const path[] = {"Data", "MethodBuilder", "m_task"};
    uint32_t offset = 1;
    for (size_t i = 0; i < COUNT_OF(path); i++) {
        const struct field *field = layout ? layout_field(layout, span_of_string(path[i])) : NULL;
        if (!field)
            return 0;
        offset += field->offset;
        layout = field->type.layout;
    }
    return offset;
}

bool operation_locate(struct probe_frame *frame, const struct site *site)
{
    struct value machine;
    if (frame_variable(frame, site, VARIABLE_MACHINE, &machine) != REACHED)
        return false;
    /* In a debug build the machine is an object from the start. */
    uint32_t task_offset = site->is_shared_step  ? shared_task_offset(machine.type.layout)
                           : machine.type.layout ? machine.type.layout->task_offset
                                                 : 1;
    frame->machine = machine.type.layout ? machine.at : NULL;
    frame->identity = (const void *)(machine.at + task_offset - 1);
    return task_offset;
}

void operation_list(struct probe_frame *frame)
{
    pthread_mutex_lock(&lock);
    frame->next = first_steps;
    first_steps = frame;
    frame->is_listed = true;
    under_way++;
    pthread_mutex_unlock(&lock);
}

static void unlist(struct probe_frame *frame)
{
    struct probe_frame **link = &first_steps;
    while (*link != frame)
        link = &(*link)->next;
    *link = frame->next;
    frame->is_listed = false;
}

void operation_unlist(struct probe_frame *frame)
{
    pthread_mutex_lock(&lock);
    if (frame->is_listed) {
        unlist(frame);
        under_way--;
    }
    pthread_mutex_unlock(&lock);
    if (frame->handle)
        CLR(DestroyHandle, frame->handle);
}

static void let_go(struct waiting *waiting)
{
    waiting_bytes -= waiting->call.variables.capacity;
    under_way--;
    CLR(DestroyHandle, waiting->handle);
    free(waiting);
}

static bool drop(void *waiting, void *context)
{
    (void)context;
    struct buffer variables = ((struct waiting *)waiting)->call.variables;
    let_go(waiting);
    buffer_free(&variables);
    return true;
}

/* One that has been collected can never complete. */
static bool move_to(void *waiting, void *map)
{
    ObjectID address = 0;
    CLR(GetObjectIDFromHandle, ((struct waiting *)waiting)->handle, &address);
    return (address && !idmap_get(map, address) && idmap_put_pointer(map, address, waiting)) ||
           drop(waiting, NULL);
}

static void catch_up(void)
{
    if (!atomic_exchange(&moved, false))
        return;
    struct idmap old = by_address;
    by_address = (struct idmap){0};
    idmap_sweep(&old, move_to, &by_address);
    idmap_free(&old);
}

static bool start_waiting(struct probe_frame *frame)
{
    catch_up();
    struct waiting *waiting = malloc(sizeof(*waiting));
    if (!waiting || idmap_get(&by_address, *frame->identity) ||
        !idmap_put_pointer(&by_address, *frame->identity, waiting)) {
        free(waiting);
        return false;
    }
    *waiting = (struct waiting){frame->handle, frame->call};
    waiting_bytes += waiting->call.variables.capacity;
    frame->call.variables = (struct buffer){0};
    frame->handle = 0;
    unlist(frame);
    return true;
}

bool operation_keep(struct probe_frame *frame)
{
    pthread_mutex_lock(&lock);
    bool has_room = by_address.count < MAX_WAITING && waiting_bytes < MAX_WAITING_BYTES;
    bool wants_handle = frame->is_listed && !frame->handle && has_room && *frame->identity;
    if (wants_handle)
        *(uintptr_t *)(void *)frame->slots[VARIABLE_IDENTITY].address = *frame->identity;
    else if (frame->is_listed && !(frame->handle && start_waiting(frame)))
        hits_miss(MISSED_WAITING);
    pthread_mutex_unlock(&lock);
    return !wants_handle;
}

bool operation_admit(struct probe_frame *frame)
{
    if (!frame->is_admitted && admitted < MAX_WAITING) {
        frame->is_admitted = true;
        admitted++;
    }
    return frame->is_admitted;
}

void operation_dismiss(void)
{
    admitted--;
}

bool operations_are_under_way(void)
{
    return atomic_load_explicit(&under_way, memory_order_relaxed);
}

static struct probe_frame *find_first_step(const struct probe_frame *step)
{
    for (struct probe_frame *frame = first_steps; frame; frame = frame->next) {
        bool same = (step->machine && frame->machine == step->machine) ||
                    (*step->identity && *frame->identity == *step->identity);
        if (same && frame->cookie >> 32 == step->cookie >> 32)
            return frame;
    }
    return NULL;
}

bool operation_claim(struct probe_frame *step)
{
    pthread_mutex_lock(&lock);
    catch_up();
    struct probe_frame *first = find_first_step(step);
    struct waiting *waiting = first ? NULL : idmap_remove_pointer(&by_address, *step->identity);
    if (first) {
        step->call = first->call;
        first->call.variables = (struct buffer){0};
        unlist(first);
        under_way--;
    } else if (waiting) {
        step->call = waiting->call;
        let_go(waiting);
    }
    pthread_mutex_unlock(&lock);
    return first || waiting;
}

void operations_may_have_moved(void)
{
    moved = true;
}

size_t operations_count(void)
{
    return under_way + (size_t)admitted;
}

void operations_clear(void)
{
    pthread_mutex_lock(&lock);
    idmap_sweep(&by_address, drop, NULL);
    idmap_free(&by_address);
    admitted = 0;
    pthread_mutex_unlock(&lock);
}
