#include "agent/async/async_locals.h"

#include "agent/async/type_facts.h"
#include "shared/base/clock.h"
#include "shared/base/inlining.h"

enum { WORD = sizeof(uintptr_t), MAX_VALUES = 128 };

/* Where the runtime's own struct for a thread has a handle to the managed Thread object. */
static atomic_uintptr_t handle_offset;
static _Atomic uint64_t next_search;
static atomic_uint failed_searches;

static ObjectID thread_object_at(struct heap_reader *reader, ThreadID thread, uintptr_t offset)
{
    uintptr_t handle = heap_peek(reader, thread + offset);
    ObjectID object = handle ? heap_word(reader, handle) : 0;
    uintptr_t link = field_address(reader, object, FIELD_NATIVE_THREAD);
    return link && heap_peek(reader, link) == thread ? object : 0;
}

/*
 * The offset differs from version to version, so we search for an object that points back. A thread
 * gets its object only when it needs one, so a search may fail, and we must not repeat it often.
 */
RARE_PATH static void search(struct heap_reader *reader, ThreadID thread, bool runs_task)
{
    enum { SEARCHED_SIZE = 512, PAUSE_MS = 50, EAGER_SEARCHES = 100 };
    if (now_ns() < next_search && (!runs_task || failed_searches > EAGER_SEARCHES))
        return;
    struct read_log *log = reader->log;
    reader->log = NULL;
    for (unsigned offset = WORD; offset < SEARCHED_SIZE && !handle_offset; offset += WORD) {
        if (thread_object_at(reader, thread, offset))
            handle_offset = offset;
    }
    reader->log = log;
    reader->met_stale_memory = true;
    failed_searches += runs_task;
    next_search = now_ns() + PAUSE_MS * NS_PER_MS;
}

static ObjectID thread_object_of(struct heap_reader *reader, ThreadID thread, bool runs_task)
{
    if (thread && !handle_offset)
        search(reader, thread, runs_task);
    if (thread && handle_offset)
        return thread_object_at(reader, thread, handle_offset);
    if (thread && reader->log) {
        /* We log the offset, so this result is void once any thread's search has succeeded. */
        bool was_found_meanwhile = heap_word(reader, (uintptr_t)&handle_offset);
        reader->log->expiry = was_found_meanwhile ? now_ns() : next_search;
    }
    return 0;
}

/* A map never changes. Each of its entries starts with a key and a value. */
struct entries {
    uintptr_t first;
    size_t count;
    size_t size;
};

static struct entries entries_of(struct heap_reader *reader, ObjectID map)
{
    enum { PAIR_SIZE = 2 * WORD, DICTIONARY_ENTRY_SIZE = 3 * WORD };
    uintptr_t first = field_address(reader, map, FIELD_FIRST_PAIR);
    if (first) {
        size_t size = method_table_object_size(reader, method_table_of(reader, map));
        return (struct entries){first, (map + size - WORD - first) / PAIR_SIZE, PAIR_SIZE};
    }
    ObjectID pairs = field_word(reader, map, FIELD_PAIRS);
    ObjectID array = pairs ? pairs : field_word(reader, map, FIELD_ENTRIES);
    return (struct entries){array + ELEMENTS_OFFSET,
                            array ? (uint32_t)heap_peek(reader, array + LENGTH_OFFSET) : 0,
                            pairs ? PAIR_SIZE : DICTIONARY_ENTRY_SIZE};
}

struct async_locals async_locals_in(struct heap_reader *reader, ObjectID execution_context)
{
    struct entries entries =
        entries_of(reader, field_word(reader, execution_context, FIELD_LOCAL_VALUES));
    struct async_locals found = {0};
    for (size_t i = 0; i < entries.count && i < MAX_VALUES; i++) {
        ObjectID value = heap_peek(reader, entries.first + i * entries.size + WORD);
        if (!found.activity && field_address(reader, value, FIELD_TRACE_ID))
            found.activity = value;
        else if (!found.http_context_field)
            found.http_context_field = field_address(reader, value, FIELD_HELD_CONTEXT);
    }
    return found;
}

struct async_locals async_locals_of(struct heap_reader *reader, ThreadID thread, bool runs_task)
{
    return async_locals_in(reader, field_word(reader, thread_object_of(reader, thread, runs_task),
                                              FIELD_EXECUTION_CONTEXT));
}

/* Each check of a new page is a system call. Only a dictionary's entries hold more than objects. */
ObjectID async_locals_own_activity(struct heap_reader *reader, ThreadID thread)
{
    struct heap_reader *sure = handle_offset ? &trusting_reader : reader;
    ObjectID context =
        field_word(sure, thread_object_of(sure, thread, false), FIELD_EXECUTION_CONTEXT);
    ObjectID map = field_word(sure, context, FIELD_LOCAL_VALUES);
    return async_locals_in(field_address(sure, map, FIELD_ENTRIES) ? reader : sure, context)
        .activity;
}
