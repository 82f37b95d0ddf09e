#include "agent/core/threads.h"

#include "agent/core/channel.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/platform/os_process.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_NAME_UNITS = 256,
    /* A scan is followed by a pause of at least this many times its cost. */
    PAUSE_WHEN_COUNT_CHANGED = 100,
    PAUSE_OTHERWISE = 2000,
};

struct thread {
    pid_t tid;
    uint32_t serial;
    uint32_t record_id;
    uint32_t last_scan;
    struct thread *next_spare;
    struct buffer managed_name;
    struct buffer recorded_name;
};

/* The runtime may name a thread before it has started. */
struct managed_thread {
    pid_t tid;
    struct buffer name;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct thread *slots;
    uint32_t slots_used;
    struct thread *ended;
    struct thread *spare;
    struct idmap by_tid;
    struct idmap managed;
    const struct thread_observer *observer;
    uint32_t scans;
    uint64_t last_scan_time;
    uint64_t last_scan_cost;
    uint32_t last_serial;
    uint32_t last_record_id;
    uint64_t overflowed;
} table;

static uint32_t slot_of(const struct thread *thread)
{
    return (uint32_t)(thread - table.slots);
}

static struct thread *find_or_add(pid_t tid)
{
    struct thread *thread = idmap_get_pointer(&table.by_tid, (uint64_t)tid);
    if (!thread) {
        thread = table.spare ? table.spare : &table.slots[table.slots_used];
        if (slot_of(thread) == MAX_THREADS ||
            !idmap_put_pointer(&table.by_tid, (uint64_t)tid, thread)) {
            table.overflowed++;
            return NULL;
        }
        if (table.spare)
            table.spare = thread->next_spare;
        else
            table.slots_used++;
        *thread = (struct thread){.tid = tid, .serial = ++table.last_serial};
        threads_managed_ids[slot_of(thread)] = 0;
        if (table.observer)
            table.observer->added(slot_of(thread), tid);
    }
    thread->last_scan = table.scans;
    return thread;
}

static bool is_live(uint32_t slot)
{
    return idmap_get_pointer(&table.by_tid, (uint64_t)table.slots[slot].tid) == &table.slots[slot];
}

static void replace_observer(const struct thread_observer *observer)
{
    pthread_mutex_lock(&lock);
    for (uint32_t slot = 0; slot < table.slots_used; slot++) {
        if (!is_live(slot))
            continue;
        if (table.observer)
            table.observer->removed(slot);
        if (observer)
            observer->added(slot, table.slots[slot].tid);
    }
    table.observer = observer;
    pthread_mutex_unlock(&lock);
}

void threads_observe(const struct thread_observer *observer)
{
    replace_observer(observer);
}

void threads_unobserve(void)
{
    replace_observer(NULL);
}

static struct managed_thread *find_or_add_managed(ThreadID id)
{
    struct managed_thread *managed = idmap_get_pointer(&table.managed, id);
    if (managed)
        return managed;
    managed = calloc(1, sizeof(*managed));
    if (managed && idmap_put_pointer(&table.managed, id, managed))
        return managed;
    free(managed);
    return NULL;
}

static void pass_name(const struct managed_thread *managed, struct thread *thread)
{
    if (managed && thread) {
        buffer_truncate(&thread->managed_name, 0);
        buffer_add_span(&thread->managed_name, buffer_span(&managed->name));
    }
}

void threads_managed_started(ThreadID id, pid_t tid)
{
    pthread_mutex_lock(&lock);
    struct managed_thread *managed = find_or_add_managed(id);
    if (managed)
        managed->tid = tid;
    struct thread *thread = find_or_add(tid);
    if (managed && thread)
        threads_managed_ids[slot_of(thread)] = id;
    pass_name(managed, thread);
    pthread_mutex_unlock(&lock);
}

void threads_managed_named(ThreadID id, const WCHAR *name, size_t length)
{
    pthread_mutex_lock(&lock);
    struct managed_thread *managed = find_or_add_managed(id);
    if (managed) {
        buffer_truncate(&managed->name, 0);
        buffer_add_utf16(&managed->name, name, length < MAX_NAME_UNITS ? length : MAX_NAME_UNITS);
        pass_name(managed, idmap_get_pointer(&table.by_tid, (uint64_t)managed->tid));
    }
    pthread_mutex_unlock(&lock);
}

static bool free_managed(void *value, void *context)
{
    (void)context;
    struct managed_thread *managed = value;
    if (managed)
        buffer_free(&managed->name);
    free(managed);
    return true;
}

void threads_managed_ended(ThreadID id)
{
    pthread_mutex_lock(&lock);
    struct managed_thread *managed = idmap_remove_pointer(&table.managed, id);
    const struct thread *thread =
        managed ? idmap_get_pointer(&table.by_tid, (uint64_t)managed->tid) : NULL;
    if (thread && threads_managed_ids[slot_of(thread)] == id)
        threads_managed_ids[slot_of(thread)] = 0;
    free_managed(managed, NULL);
    pthread_mutex_unlock(&lock);
}

void threads_own_started(void)
{
    pthread_mutex_lock(&lock);
    if (table.observer && find_or_add(os_thread_id()))
        table.observer->own_thread_started();
    pthread_mutex_unlock(&lock);
}

pid_t threads_managed_tid(ThreadID id)
{
    pthread_mutex_lock(&lock);
    const struct managed_thread *managed = idmap_get_pointer(&table.managed, id);
    pid_t tid = managed ? managed->tid : 0;
    pthread_mutex_unlock(&lock);
    return tid;
}

void threads_each_managed(void (*visit)(ThreadID id, void *context), void *context)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < table.managed.capacity; i++) {
        const struct idmap_slot *slot = &table.managed.slots[i];
        if (slot->key && ((const struct managed_thread *)(uintptr_t)slot->value)->tid)
            visit(slot->key, context);
    }
    pthread_mutex_unlock(&lock);
}

bool threads_start(void)
{
    table.slots = pages_reserve(MAX_THREADS * sizeof(struct thread));
    return table.slots;
}

static void free_names(struct thread *thread)
{
    buffer_free(&thread->managed_name);
    buffer_free(&thread->recorded_name);
}

void threads_stop(void)
{
    for (uint32_t slot = 0; slot < table.slots_used; slot++)
        free_names(&table.slots[slot]);
    idmap_sweep(&table.managed, free_managed, NULL);
    idmap_free(&table.managed);
    idmap_free(&table.by_tid);
    pages_release(table.slots, MAX_THREADS * sizeof(struct thread));
    memset(&table, 0, sizeof(table));
}

static bool end_if_gone(void *value, void *context)
{
    (void)context;
    struct thread *thread = value;
    /* A listing can skip live threads while others exit, so we confirm that this one is gone. */
    if (thread->last_scan == table.scans || !os_thread_has_ended(thread->tid))
        return false;
    if (table.observer)
        table.observer->removed(slot_of(thread));
    thread->next_spare = table.ended;
    table.ended = thread;
    return true;
}

static bool scan_is_due(void)
{
    uint64_t pause = now_ns() - table.last_scan_time;
    if (pause < table.last_scan_cost * PAUSE_WHEN_COUNT_CHANGED)
        return false;
    size_t count = pause < table.last_scan_cost * PAUSE_OTHERWISE ? os_threads_count() : 0;
    if (!count)
        return true;
    pthread_mutex_lock(&lock);
    bool changed = count != table.by_tid.count;
    pthread_mutex_unlock(&lock);
    return changed;
}

bool threads_scan(void)
{
    if (!scan_is_due())
        return false;
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct buffer tids = {0};
    os_threads_list(&tids);

    pthread_mutex_lock(&lock);
    table.scans++;
    uint32_t last_known = table.last_serial;
    for (struct cursor c = cursor_over(buffer_span(&tids)); cursor_more(&c);)
        find_or_add((pid_t)cursor_u32(&c));
    idmap_sweep(&table.by_tid, end_if_gone, NULL);
    bool found = table.last_serial != last_known;
    pthread_mutex_unlock(&lock);

    buffer_free(&tids);
    table.last_scan_cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    table.last_scan_time = now_ns();
    return found;
}

void threads_recycle(void)
{
    pthread_mutex_lock(&lock);
    while (table.ended) {
        struct thread *thread = table.ended;
        table.ended = thread->next_spare;
        free_names(thread);
        thread->next_spare = table.spare;
        table.spare = thread;
    }
    pthread_mutex_unlock(&lock);
}

void threads_list(struct buffer *out)
{
    pid_t caller = os_thread_id();
    buffer_truncate(out, 0);
    pthread_mutex_lock(&lock);
    for (uint32_t slot = 0; slot < table.slots_used; slot++) {
        struct thread_listing entry = {slot, table.slots[slot].serial, table.slots[slot].tid};
        if (entry.tid != caller && is_live(slot))
            buffer_add(out, &entry, sizeof(entry));
    }
    pthread_mutex_unlock(&lock);
}

uint32_t threads_define(uint32_t slot, const char *comm)
{
    pthread_mutex_lock(&lock);
    struct thread *thread = &table.slots[slot];
    /* We prefer the managed name, since the kernel cuts its own to 15 bytes. */
    struct span name =
        thread->managed_name.size ? buffer_span(&thread->managed_name) : span_of_string(comm);
    if (!thread->record_id || !span_equal(name, buffer_span(&thread->recorded_name))) {
        if (!thread->record_id)
            thread->record_id = ++table.last_record_id;
        buffer_truncate(&thread->recorded_name, 0);
        buffer_add_span(&thread->recorded_name, name);
        record_write_fields(
            &channel_definitions, RECORD_THREAD,
            &(struct thread_record){thread->record_id, (uint32_t)thread->tid, name});
    }
    uint32_t id = thread->record_id;
    pthread_mutex_unlock(&lock);
    return id;
}

void threads_hold(struct definition_table *definitions)
{
    pthread_mutex_lock(&lock);
    for (uint32_t slot = 0; slot < table.slots_used; slot++)
        definition_table_hold(definitions, DEFINITION_THREAD, table.slots[slot].record_id);
    pthread_mutex_unlock(&lock);
}

static struct thread *find_live_or_ended(pid_t tid)
{
    struct thread *thread = idmap_get_pointer(&table.by_tid, (uint64_t)tid);
    for (struct thread *ended = table.ended; ended && !thread; ended = ended->next_spare)
        thread = ended->tid == tid ? ended : NULL;
    return thread ? thread : find_or_add(tid);
}

uint32_t threads_define_tid(pid_t tid)
{
    if (tid <= 0)
        return 0;
    pthread_mutex_lock(&lock);
    const struct thread *thread = find_live_or_ended(tid);
    /*
     * The runtime tells us of each rename. For other threads we read the kernel's name only once.
     */
    uint32_t id = thread && !thread->managed_name.size ? thread->record_id : 0;
    bool named = thread && thread->managed_name.size;
    pthread_mutex_unlock(&lock);
    if (id || !thread)
        return id;
    char comm[THREAD_NAME_SIZE] = "";
    /*
     * A thread inherits its name, so the process's name is our best guess for one that has ended.
     */
    if (!named && !os_thread_read_name(tid, comm))
        os_thread_read_name(os_process_id(), comm);
    return threads_define(slot_of(thread), comm);
}

uint64_t threads_overflowed(void)
{
    pthread_mutex_lock(&lock);
    uint64_t count = table.overflowed;
    pthread_mutex_unlock(&lock);
    return count;
}
