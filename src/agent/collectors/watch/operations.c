#include "agent/collectors/watch/operations.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_WAITING = 10000, MAX_WAITING_BYTES = 16 << 20 };

struct waiting {
    ObjectHandleID handle;
    struct call call;
};

/* A thread that holds this never waits for a garbage collection, so probes may take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t suspensions;

/* Works out a layout's `task_offset` for the state machine that fsharp_tasks.h describes. */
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

void operation_list(struct operations *operations, struct probe_frame *frame)
{
    pthread_mutex_lock(&lock);
    frame->next = operations->first_steps;
    operations->first_steps = frame;
    frame->is_listed = true;
    operations->under_way++;
    pthread_mutex_unlock(&lock);
}

static void unlist(struct operations *operations, struct probe_frame *frame)
{
    struct probe_frame **link = &operations->first_steps;
    while (*link != frame)
        link = &(*link)->next;
    *link = frame->next;
    frame->is_listed = false;
}

void operation_unlist(struct operations *operations, struct probe_frame *frame)
{
    pthread_mutex_lock(&lock);
    if (frame->is_listed) {
        unlist(operations, frame);
        operations->under_way--;
    }
    pthread_mutex_unlock(&lock);
    if (frame->handle)
        CLR(DestroyHandle, frame->handle);
}

static void free_waiting(struct operations *operations, struct waiting *waiting)
{
    operations->waiting_bytes -= waiting->call.variables.capacity;
    operations->under_way--;
    CLR(DestroyHandle, waiting->handle);
    free(waiting);
}

static bool drop(void *waiting, void *operations)
{
    struct buffer variables = ((struct waiting *)waiting)->call.variables;
    free_waiting(operations, waiting);
    buffer_free(&variables);
    return true;
}

/* Drops a call whose state machine has been collected, since that can never complete. */
static bool update_address(void *waiting, void *context)
{
    struct operations *operations = context;
    ObjectID address = 0;
    CLR(GetObjectIDFromHandle, ((struct waiting *)waiting)->handle, &address);
    return (address && !idmap_get(&operations->by_address, address) &&
            idmap_put_pointer(&operations->by_address, address, waiting)) ||
           drop(waiting, operations);
}

static void update_addresses(struct operations *operations)
{
    uint64_t now = suspensions;
    if (operations->suspensions_seen == now)
        return;
    operations->suspensions_seen = now;
    struct idmap old = operations->by_address;
    operations->by_address = (struct idmap){0};
    idmap_sweep(&old, update_address, operations);
    idmap_free(&old);
}

static bool start_waiting(struct operations *operations, struct probe_frame *frame)
{
    update_addresses(operations);
    struct waiting *waiting = malloc(sizeof(*waiting));
    if (!waiting || idmap_get(&operations->by_address, *frame->identity) ||
        !idmap_put_pointer(&operations->by_address, *frame->identity, waiting)) {
        free(waiting);
        return false;
    }
    *waiting = (struct waiting){frame->handle, frame->call};
    operations->waiting_bytes += waiting->call.variables.capacity;
    frame->call.variables = (struct buffer){0};
    frame->handle = 0;
    unlist(operations, frame);
    return true;
}

enum keep_result operation_keep(struct operations *operations, struct probe_frame *frame)
{
    pthread_mutex_lock(&lock);
    bool has_room =
        operations->by_address.count < MAX_WAITING && operations->waiting_bytes < MAX_WAITING_BYTES;
    bool wants_handle = frame->is_listed && !frame->handle && has_room && *frame->identity;
    if (wants_handle)
        *(uintptr_t *)(void *)frame->slots[VARIABLE_IDENTITY].address = *frame->identity;
    bool has_failed =
        !wants_handle && frame->is_listed && !(frame->handle && start_waiting(operations, frame));
    pthread_mutex_unlock(&lock);
    return wants_handle ? KEEP_NEEDS_HANDLE : has_failed ? KEEP_FAILED : KEEP_DONE;
}

bool operation_admit(struct operations *operations, struct probe_frame *frame)
{
    if (!frame->is_admitted && operations->admitted < MAX_WAITING) {
        frame->is_admitted = true;
        operations->admitted++;
    }
    return frame->is_admitted;
}

void operation_dismiss(struct operations *operations)
{
    operations->admitted--;
}

static struct probe_frame *find_first_step(const struct operations *operations,
                                           const struct probe_frame *step)
{
    for (struct probe_frame *frame = operations->first_steps; frame; frame = frame->next) {
        bool same = (step->machine && frame->machine == step->machine) ||
                    (*step->identity && *frame->identity == *step->identity);
        if (same)
            return frame;
    }
    return NULL;
}

bool operation_claim(struct operations *operations, struct probe_frame *step)
{
    pthread_mutex_lock(&lock);
    update_addresses(operations);
    struct probe_frame *first = find_first_step(operations, step);
    struct waiting *waiting =
        first ? NULL : idmap_remove_pointer(&operations->by_address, *step->identity);
    if (first) {
        step->call = first->call;
        first->call.variables = (struct buffer){0};
        unlist(operations, first);
        operations->under_way--;
    } else if (waiting) {
        step->call = waiting->call;
        free_waiting(operations, waiting);
    }
    pthread_mutex_unlock(&lock);
    return first || waiting;
}

void operations_may_have_moved(void)
{
    suspensions++;
}

size_t operations_count(const struct operations *operations)
{
    return operations->under_way + (size_t)operations->admitted;
}

void operations_free(struct operations *operations)
{
    pthread_mutex_lock(&lock);
    idmap_sweep(&operations->by_address, drop, operations);
    idmap_free(&operations->by_address);
    /* First steps that are still running free their own frames, and must not come back here. */
    while (operations->first_steps)
        unlist(operations, operations->first_steps);
    pthread_mutex_unlock(&lock);
}
