#include "agent/requests/awaited.h"

#include "agent/requests/task_links.h"
#include "shared/base/clock.h"

enum { WORD = sizeof(uintptr_t), RUNNING = -1 };

static struct awaited in_state(enum request_state state)
{
    return (struct awaited){.state = state};
}

static struct awaited in_field(struct heap_reader *reader, uintptr_t field)
{
    return (struct awaited){.object = field ? heap_peek(reader, field) : 0, .field = field};
}

struct words words_of(struct heap_reader *reader, ObjectID object)
{
    enum { MOST = 32 * WORD };
    ClassID type = method_table_of(reader, object);
    uintptr_t size = type ? method_table_object_size(reader, type) : 0;
    size = size < MOST ? size : MOST;
    return (struct words){object + WORD, object + (size > WORD ? size - WORD : 0)};
}

/* A machine empties its awaiter as it resumes, so at most one of them has anything. */
struct awaited awaited_by_machine(struct heap_reader *reader, ObjectID machine)
{
    int32_t state = field_int(reader, machine, FIELD_STATE);
    /* A lower state says that it has finished, or that an iterator has yielded a value. */
    if (state < 0)
        return in_state(state == RUNNING ? REQUEST_RUNNING : REQUEST_QUEUED);
    bool has_completed_task = false;
    for (enum type_fact each = FIELD_FIRST_AWAITER; each <= FIELD_LAST_AWAITER; each++) {
        struct awaited awaited = in_field(reader, field_address(reader, machine, each));
        if (!awaited.field)
            break;
        if (awaited.object && !task_has_completed(reader, awaited.object))
            return awaited;
        has_completed_task |= awaited.object != 0;
    }
    enum idle_machine idle = object_fact(reader, machine, FACT_IDLE_MACHINE);
    if (idle == IDLE_RUNS || field_int(reader, machine, FIELD_STATE) != state)
        return in_state(REQUEST_RUNNING);
    return in_state(has_completed_task || idle == IDLE_YIELDS ? REQUEST_QUEUED : REQUEST_AWAITING);
}

static bool refers_to(struct heap_reader *reader, ObjectID object, ObjectID wanted)
{
    struct words words = object ? words_of(reader, object) : (struct words){0};
    while (words.first < words.end && heap_peek(reader, words.first) != wanted)
        words.first += WORD;
    return words.first < words.end;
}

/*
 * An awaiter of any other kind lies among the method's variables, and has been given the task's
 * delegate. If nothing there has it, the method has yielded, or is going to another thread.
 */
struct awaited awaited_by_continuation(struct heap_reader *reader, ObjectID task, ObjectID first)
{
    struct awaited awaited = in_field(reader, field_address(reader, first, FIELD_AWAITED));
    if (awaited.field)
        return awaited.object ? awaited : in_state(REQUEST_RUNNING);
    ObjectID resumer = field_word(reader, task, FIELD_TASK_DELEGATE);
    struct words words = words_of(reader, first);
    for (uintptr_t at = words.first; at < words.end; at += WORD) {
        awaited = in_field(reader, at);
        if (awaited.object != task && refers_to(reader, awaited.object, resumer))
            return awaited;
    }
    return in_state(REQUEST_QUEUED);
}

/* A timer's callback needs a thread of the pool. The margin covers the timers' coarse clock. */
static bool is_overdue(struct heap_reader *reader, ObjectID timer)
{
    enum { MARGIN_MS = 15 };
    uint64_t start = field_word(reader, timer, FIELD_TIMER_START);
    uint32_t due = (uint32_t)field_int(reader, timer, FIELD_TIMER_DUE);
    if (!field_address(reader, timer, FIELD_TIMER_DUE))
        return false;
    /* A timer that has fired has no due time any more. An endless delay has no timer at all. */
    return due == UINT32_MAX || now_ns() / NS_PER_MS > start + due + MARGIN_MS;
}

struct awaited awaited_by_leaf(struct heap_reader *reader, ObjectID object)
{
    struct awaited inner = in_field(reader, field_address(reader, object, FIELD_AWAITED));
    if (inner.object)
        return inner;
    int32_t flags = field_int(reader, object, FIELD_TASK_FLAGS);
    if (!(flags & TASK_IS_PROMISE) && (flags & (TASK_STARTED | TASK_DELEGATE_INVOKED)))
        return in_state(flags & TASK_DELEGATE_INVOKED ? REQUEST_RUNNING : REQUEST_QUEUED);
    if (is_overdue(reader, field_word(reader, object, FIELD_TIMER)))
        return in_state(REQUEST_QUEUED);
    return (struct awaited){.state = REQUEST_AWAITING,
                            .reason = object_fact(reader, object, FACT_AWAIT_REASON)};
}

static void add_if_pending(struct heap_reader *reader, ObjectID task, struct joined *out)
{
    if (out->count < MAX_JOINED && field_address(reader, task, FIELD_TASK_FLAGS) &&
        !task_has_completed(reader, task))
        out->tasks[out->count++] = task;
}

/* Of a very long list, we look only at a stretch that starts at random. */
static void add_listed(struct heap_reader *reader, ObjectID list, uint64_t random,
                       struct joined *out)
{
    enum { MOST_EXAMINED = 512 };
    ObjectID items = field_word(reader, list, FIELD_LIST_ITEMS);
    items = items ? items : list;
    if (!method_table_is_array_of_words(reader, method_table_of(reader, items))) {
        out->missing = 1;
        return;
    }
    uint32_t length = (uint32_t)heap_peek(reader, items + LENGTH_OFFSET);
    for (uint64_t i = 0; i < length && i < MOST_EXAMINED && out->count < MAX_JOINED; i++)
        add_if_pending(
            reader,
            heap_peek(reader, items + ELEMENTS_OFFSET + (random % length + i) % length * WORD),
            out);
    out->missing = !out->count && length > MOST_EXAMINED;
}

static void add_linked(struct heap_reader *reader, ObjectID task, bool has_links,
                       struct joined *out)
{
    ObjectID linked[4 * MAX_JOINED];
    size_t count = has_links ? task_links_children(task, linked, COUNT_OF(linked)) : 0;
    for (size_t i = 0; i < count; i++)
        add_if_pending(reader, linked[i], out);
    int32_t remaining = field_int(reader, task, FIELD_REMAINING);
    size_t expected = remaining > 0 ? (size_t)remaining : 1;
    bool is_whole = count < COUNT_OF(linked) && out->count < MAX_JOINED;
    out->missing = expected > out->count && (is_whole || !out->count) ? expected - out->count : 0;
}

/* A delay in a WhenAny is a time limit, and is not what the method waits for. */
static void drop_time_limits(struct heap_reader *reader, struct joined *joined)
{
    size_t kept = 0;
    for (size_t i = 0; i < joined->count; i++) {
        if (object_fact(reader, joined->tasks[i], FACT_AWAIT_REASON) != AWAIT_DELAY)
            joined->tasks[kept++] = joined->tasks[i];
    }
    joined->count = kept ? kept : joined->count;
}

bool joined_tasks_of(struct heap_reader *reader, ObjectID task, bool has_links, uint64_t random,
                     struct joined *out)
{
    enum combinator combinator = object_fact(reader, task, FACT_COMBINATOR);
    ObjectID list = field_word(reader, task, FIELD_AWAITED_LIST);
    out->count = out->missing = 0;
    if (list) {
        add_listed(reader, list, random, out);
    } else if (combinator == COMBINATOR_WITHOUT_LIST) {
        add_linked(reader, task, has_links, out);
    } else if (combinator == COMBINATOR_ANY) {
        add_if_pending(reader, field_word(reader, task, FIELD_AWAITED), out);
        add_if_pending(reader, field_word(reader, task, FIELD_ALSO_AWAITED), out);
    }
    if (combinator == COMBINATOR_ANY)
        drop_time_limits(reader, out);
    return list || combinator;
}
