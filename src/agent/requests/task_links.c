#include "agent/requests/task_links.h"

#include "agent/async/await_rules.h"
#include "agent/core/heap_gate.h"
#include "agent/requests/heap_search.h"
#include "shared/base/idmap.h"
#include "shared/platform/pages.h"

enum { MAX_LINKS = 32768, BUCKETS = 4096, LINKS_AT_A_TIME = 64, MAX_AWAITERS = 16 };

static struct table {
    uint32_t count;
    uint32_t indexed; /* the links before this one are in the index */
    uint64_t gate_state;
    uint32_t heads[BUCKETS]; /* like `next`, a position from 1 */
    struct link {
        ObjectHandleID handle; /* NULL for a task that a search has found */
        ObjectID task;
        ObjectID key; /* the task that waits for it, or for a call the task itself */
        uint32_t next;
        uint16_t call;
    } links[MAX_LINKS];
} * table;

static atomic_uint queued;
static atomic_uint held;

bool task_links_have_room(void)
{
    return queued + held < MAX_LINKS;
}

bool task_links_queue(ObjectHandleID task, uint16_t call)
{
    queued++;
    struct task_linked linked = {EVENT_LINKED, call, task};
    bool is_queued = request_queue_put(&linked, sizeof(linked));
    if (!is_queued)
        queued--;
    return is_queued;
}

bool task_links_start(void)
{
    queued = held = 0;
    table = pages_reserve(sizeof(*table));
    return table;
}

void task_links_stop(void)
{
    for (uint32_t i = 0; table && i < table->count; i++) {
        if (table->links[i].handle)
            CLR(DestroyHandle, table->links[i].handle);
    }
    pages_release(table, sizeof(*table));
    table = NULL;
}

bool task_links_are_queued(void)
{
    return queued;
}

void task_links_take(const struct task_linked *linked)
{
    queued--;
    if (table->count == MAX_LINKS)
        CLR(DestroyHandle, linked->task);
    else
        table->links[table->count++] = (struct link){.handle = linked->task, .call = linked->call};
    held = table->count;
}

static bool lacks_list(struct heap_reader *reader, ObjectID task)
{
    return object_fact(reader, task, FACT_COMBINATOR) == COMBINATOR_WITHOUT_LIST;
}

static ObjectID joiner_of(struct heap_reader *reader, ObjectID task)
{
    ObjectID awaiter = field_word(reader, task, FIELD_NEXT);
    ObjectID several = field_word(reader, awaiter, FIELD_LIST_ITEMS);
    uint32_t count = several ? (uint32_t)heap_peek(reader, several + LENGTH_OFFSET) : 0;
    for (uintptr_t i = 0; i < count && i < MAX_AWAITERS && !lacks_list(reader, awaiter); i++)
        awaiter = heap_peek(reader, several + ELEMENTS_OFFSET + i * sizeof(awaiter));
    return lacks_list(reader, awaiter) ? awaiter : 0;
}

void task_links_add_found(struct heap_reader *reader, ObjectID task)
{
    if (table->count < MAX_LINKS && joiner_of(reader, task))
        table->links[table->count++] = (struct link){.task = task};
    held = table->count;
}

static uint32_t *head_of(ObjectID key)
{
    return &table->heads[hash_u64(key) % BUCKETS];
}

/* Only a search can find a task that we have already. */
static bool is_indexed(const struct link *link)
{
    for (uint32_t at = link->handle ? 0 : *head_of(link->key); at; at = table->links[at - 1].next) {
        if (table->links[at - 1].task == link->task)
            return true;
    }
    return false;
}

/* Returns false if the link is of no more use. */
static bool locate(struct link *link, struct heap_reader *searching)
{
    struct heap_reader *reader = link->handle ? &trusting_reader : searching;
    if (link->handle)
        link->task = heap_peek(reader, (uintptr_t)link->handle);
    else if (!reader || !heap_search_is_pending(reader, link->task))
        return false;
    if (!link->task || task_has_completed(reader, link->task))
        return false;
    link->key = link->call ? link->task : joiner_of(reader, link->task);
    return link->key && !is_indexed(link);
}

static void index_next(struct heap_reader *searching)
{
    struct link *link = &table->links[table->indexed];
    if (locate(link, searching)) {
        link->next = *head_of(link->key);
        *head_of(link->key) = ++table->indexed;
        return;
    }
    if (link->handle)
        CLR(DestroyHandle, link->handle);
    *link = table->links[--table->count];
}

static void clear_index(uint64_t gate_state)
{
    if (table->indexed)
        memset(table->heads, 0, sizeof(table->heads));
    table->indexed = 0;
    table->gate_state = gate_state;
}

/* We leave the gate every few links, so that no collection has to wait long for us. */
void task_links_refresh(bool sweeps)
{
    if (sweeps || table->gate_state != heap_gate.state)
        clear_index(heap_gate.state);
    uint64_t gate_state;
    while (table->indexed < table->count && heap_gate_enter(&gate_state)) {
        struct heap_reader *searching = heap_search_enter();
        bool is_same = gate_state == table->gate_state;
        for (int i = 0; is_same && i < LINKS_AT_A_TIME && table->indexed < table->count; i++)
            index_next(searching);
        heap_search_leave();
        heap_gate_leave();
        if (!is_same)
            break;
    }
    held = table->count;
}

bool task_links_are_current(uint64_t gate_state)
{
    return !table->count || table->gate_state == gate_state;
}

size_t task_links_children(ObjectID task, ObjectID *children, size_t capacity)
{
    size_t count = 0;
    for (uint32_t at = *head_of(task); at && count < capacity; at = table->links[at - 1].next) {
        const struct link *link = &table->links[at - 1];
        if (link->key == task && !link->call)
            children[count++] = link->task;
    }
    return count;
}

uint16_t task_links_call(ObjectID task)
{
    for (uint32_t at = *head_of(task); at; at = table->links[at - 1].next) {
        if (table->links[at - 1].key == task && table->links[at - 1].call)
            return table->links[at - 1].call;
    }
    return 0;
}
