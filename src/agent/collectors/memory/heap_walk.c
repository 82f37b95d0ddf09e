#include "agent/collectors/memory/heap_walk.h"

#include "agent/collectors/memory/heap_stream.h"
#include "agent/collectors/memory/statics.h"
#include "agent/core/channel.h"
#include "agent/events/symbols.h"
#include "agent/naming/dynamic.h"
#include "agent/naming/names.h"
#include "shared/base/clock.h"

enum { FROZEN_AT_A_TIME = 256 };

enum state { IDLE, WANTED, OPEN, WALKED };

static _Atomic enum state state;
static struct {
    struct client *client;
    bool at_will;
    bool has_begun;
    bool in_frozen_run;
    ObjectID previous_end;
    struct buffer roots;
} walk;

static struct {
    uint64_t start;
    atomic_bool has_walk;
    _Atomic uint64_t total;
    atomic_uint count;
} pauses;

void heap_walk_suspension_started(void)
{
    pauses.start = state == IDLE ? 0 : now_ns();
}

/* While ours waits for its turn, the runtime walks the heap in any other collection too. */
void heap_walk_suspension_ending(void)
{
    if (pauses.start && atomic_exchange(&pauses.has_walk, false)) {
        pauses.total += now_ns() - pauses.start;
        pauses.count++;
    }
}

static void add_root(enum root_kind kind, ObjectID object, ObjectID key, struct span name)
{
    record_encode_entry(&walk.roots, RECORD_HEAP_ROOTS,
                        &(struct heap_root_entry){kind, object, key, name});
    heap_stream_put_batch(RECORD_HEAP_ROOTS, &walk.roots, false);
}

static void add_stack_root(ObjectID object, FunctionID method)
{
    struct buffer name = {0};
    BOOL is_dynamic = FALSE;
    if (method && SUCCEEDED(CLR(IsFunctionDynamic, method, &is_dynamic)) && !is_dynamic)
        name_method(method, &name);
    if (is_dynamic) {
        WCHAR units[MAX_DYNAMIC_NAME];
        name_dynamic_method(method, units);
        buffer_add_utf16(&name, units, MAX_DYNAMIC_NAME);
    }
    add_root(ROOT_STACK, object, 0, buffer_span(&name));
    buffer_free(&name);
}

void heap_walk_root(ObjectID object, COR_PRF_GC_ROOT_KIND kind, COR_PRF_GC_ROOT_FLAGS flags,
                    uintptr_t id)
{
    if (!object || (flags & COR_PRF_GC_ROOT_WEAKREF))
        return;
    if (kind == COR_PRF_GC_ROOT_STACK)
        add_stack_root(object, id);
    else if (kind == COR_PRF_GC_ROOT_HANDLE)
        add_root(flags & COR_PRF_GC_ROOT_PINNING ? ROOT_PINNED_HANDLE : ROOT_HANDLE, object, 0,
                 (struct span){0});
    else
        add_root(kind == COR_PRF_GC_ROOT_FINALIZER ? ROOT_FINALIZER : ROOT_OTHER, object, 0,
                 (struct span){0});
}

void heap_walk_dependent(ObjectID key, ObjectID value)
{
    if (key && value)
        add_root(ROOT_DEPENDENT, value, key, (struct span){0});
}

/* Whether a walk includes the frozen heap depends on the collector, so that is listed apart. */
void heap_walk_object(const struct heap_object *object)
{
    BOOL frozen = FALSE;
    if (object->address - walk.previous_end >= sizeof(ObjectID))
        walk.in_frozen_run = SUCCEEDED(CLR(IsFrozenObject, object->address, &frozen)) && frozen;
    walk.previous_end = object->address + object->size;
    if (!walk.in_frozen_run && !heap_stream_fault)
        heap_objects_add(object);
}

void heap_walk_open(void)
{
    atomic_compare_exchange_strong(&state, &(enum state){WANTED}, OPEN);
}

bool heap_walk_is_open(void)
{
    return state == OPEN;
}

bool heap_walk_wants_part(void)
{
    pauses.has_walk = state != IDLE;
    if (state != OPEN)
        return false;
    walk.has_begun = true;
    return !heap_stream_fault;
}

static void add_static(ObjectID object, struct span name, bool is_of_thread)
{
    add_root(ROOT_STATIC, object, is_of_thread ? STATIC_OF_THREAD : 0, name);
}

void heap_walk_close(void)
{
    if (state == OPEN && walk.has_begun)
        statics_each(add_static);
    atomic_compare_exchange_strong(&state, &(enum state){OPEN}, walk.has_begun ? WALKED : WANTED);
}

/*
 * The API sizes an object only during a collection, where listing these could deadlock. A method
 * table starts with the size of an element, if its top bit is set, and the size without any.
 */
static void add_frozen(ObjectID address)
{
    ClassID type = *(const ClassID *)address;
    const uint32_t *table = (const uint32_t *)type;
    uint64_t elements = table[0] >> 31 ? *(const uint32_t *)(address + sizeof(type)) : 0;
    heap_objects_add(&(struct heap_object){
        .address = address, .type = type, .size = table[1] + elements * (uint16_t)table[0]});
    add_root(ROOT_FROZEN, address, 0, (struct span){0});
}

/* They never move or die, and refer to nothing. */
static void add_frozen_heap(void)
{
    ICorProfilerObjectEnum *objects;
    if (FAILED(CLR(EnumerateNonGCObjects, &objects))) {
        heap_stream_fail("the runtime would not list its frozen objects.");
        return;
    }
    ObjectID batch[FROZEN_AT_A_TIME];
    for (uint32_t count = 0;
         SUCCEEDED(objects->vtbl->Next(objects, COUNT_OF(batch), batch, &count)) && count;) {
        for (uint32_t i = 0; i < count; i++)
            add_frozen(batch[i]);
        heap_stream_pump(walk.client);
    }
    objects->vtbl->Release(objects);
}

static enum meanwhile pump(void)
{
    if (walk.at_will && !channel_is_wanted(walk.client)) {
        heap_stream_fail("it was interrupted.");
        return MEANWHILE_GIVE_UP;
    }
    return heap_stream_pump(walk.client);
}

static void write_rest(void (*write_sites)(struct client *client))
{
    heap_stream_pump(walk.client);
    add_frozen_heap();
    uint64_t count = heap_objects_finish();
    heap_stream_put_batch(RECORD_HEAP_ROOTS, &walk.roots, true);
    heap_stream_pump(walk.client);
    if (heap_stream_fault)
        return;
    if (write_sites)
        write_sites(walk.client);
    record_write_fields(&walk.client->out, RECORD_HEAP_END,
                        &(struct heap_end_record){now_ns(), count, write_sites != NULL,
                                                  pauses.total, pauses.count});
}

void heap_walk_take(struct client *client, void (*write_sites)(struct client *client), bool at_will,
                    bool with_texts)
{
    walk.client = client;
    walk.at_will = at_will;
    pauses.total = 0;
    pauses.count = 0;
    if (!heap_stream_fault && heap_objects_start(write_sites, with_texts)) {
        statics_list();
        state = WANTED;
        bool collected = forced_gc_run(pump);
        if (atomic_exchange(&state, IDLE) == WALKED && collected)
            write_rest(write_sites);
        else
            heap_stream_fail("the runtime did not carry out the collection. A thread may be stuck "
                             "where it cannot be paused.");
    } else {
        heap_stream_fail(HEAP_OUT_OF_MEMORY);
    }
    if (!heap_stream_fault)
        return;
    struct buffer note = {0};
    buffer_add_format(&note, "There is no snapshot of the heap: %s", heap_stream_fault);
    client_note(client, buffer_text(&note));
    buffer_free(&note);
}

void heap_walk_release(void)
{
    heap_objects_stop();
    heap_stream_clear();
    statics_clear();
    buffer_free(&walk.roots);
    memset(&walk, 0, sizeof(walk));
}
