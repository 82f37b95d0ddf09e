/* A contended lock waits on a handle, and Monitor.Wait contends. Only the outer wait counts. */
#include "eventpipe/import/imported.h"

/* An interrupted wait raises no event at its end, so a later wait need not be within it. */
static bool is_within(const struct event_stack *inner, const struct event_stack *outer)
{
    enum { FRAMES_TO_RAISE_AN_EVENT = 4 };
    if (!inner || !outer || inner->is_cut || outer->depth <= FRAMES_TO_RAISE_AN_EVENT)
        return true;
    size_t callers = outer->depth - FRAMES_TO_RAISE_AN_EVENT;
    return inner->depth >= callers &&
           memcmp(inner->addresses + inner->depth - callers,
                  outer->addresses + FRAMES_TO_RAISE_AN_EVENT, callers * sizeof(uint64_t)) == 0;
}

static void begin_wait(const struct reading *reading, enum tally_kind kind)
{
    struct imported_thread *thread = reading->thread;
    if (thread->wait.kind && thread->wait.kind != kind &&
        is_within(reading->event->stack, thread->wait_stack))
        return;
    uint64_t owner = payload_integer(reading->payload, "LockOwnerThreadID");
    thread->wait = tally_of(reading, kind);
    thread->wait.node = imported_node(reading);
    thread->wait.peer =
        owner <= INT32_MAX ? imported_thread(reading->into, (uint32_t)owner, NULL)->id : 0;
    thread->wait_stack = reading->event->stack;
}

static void end_wait(struct imported *into, struct imported_thread *thread, uint64_t time)
{
    thread->wait.duration = time > thread->wait.time ? time - thread->wait.time : 0;
    thread->wait.time = time;
    imported_add(into, thread->wait);
    thread->wait.kind = 0;
}

bool import_waits(const struct reading *reading)
{
    struct imported_thread *thread = reading->thread;
    uint32_t id = reading->event->type->id;
    enum tally_kind kind =
        id == EVENT_WAIT_START || id == EVENT_WAIT_STOP ? TALLY_WAIT : TALLY_CONTENTION;
    if (id == EVENT_EXCEPTION_THROWN && thread->wait.kind)
        end_wait(reading->into, thread, reading->event->time);
    if (id == EVENT_CONTENTION_START || id == EVENT_WAIT_START)
        begin_wait(reading, kind);
    else if (id != EVENT_CONTENTION_STOP && id != EVENT_WAIT_STOP)
        return false;
    else if (thread->wait.kind == kind)
        end_wait(reading->into, thread, reading->event->time);
    thread->last_wait_event = reading->event->time;
    return true;
}

/* One that never ended, as in a deadlock, counts if the thread has done nothing since. */
void waits_finish(struct imported *into, struct imported_thread *thread)
{
    if (thread->wait.kind && thread->last_wait_event == thread->last_event)
        end_wait(into, thread, into->process.last.time);
}
