#include "agent/requests/probe_calls.h"

#include "agent/async/await_rules.h"
#include "agent/core/callback_guard.h"
#include "agent/core/heap_gate.h"
#include "agent/events/own_stack.h"
#include "agent/events/own_walk.h"
#include "agent/events/per_thread.h"
#include "agent/requests/lifetimes.h"
#include "agent/requests/outgoing_calls.h"
#include "agent/requests/request_fields.h"
#include "agent/requests/request_queue.h"
#include "agent/requests/task_links.h"
#include "shared/base/clock.h"
#include "shared/base/inlining.h"

/* A command's ticket has its call, and then the address of the outer call's variable or else 1. */
enum { TICKET_CALL_SHIFT = 48, NO_OUTER_CALL = 1 };

#define WHILE_ON(...) IN_SESSION_IF(requests_are_on &&async_is_ready, __VA_ARGS__)

struct command_state {
    struct heap_reader reader;
    uint64_t variable; /* `this` of the innermost call that executes a command, or zero */
};

static ObjectID object_in(uint64_t variable)
{
    return *(const ObjectID *)variable;
}

static bool is_pending(ObjectID task)
{
    return task && !task_has_completed(&trusting_reader, task);
}

static uint64_t begin(ObjectID context)
{
    ObjectID request = request_of_context(&trusting_reader, context);
    return field_address(&trusting_reader, request, FIELD_ENDPOINT)
               ? request_begin(&trusting_reader, request,
                               (struct open_request){.flags = OPEN_IS_PROBED})
               : 0;
}

HOT_PATH uint64_t probe_request_begins(uint64_t context)
{
    uint64_t key = 0;
    WHILE_ON(key = begin(object_in(context)));
    return key;
}

static bool note_return(uint64_t key, ObjectID task)
{
    struct open_request *entry = open_requests_find(key);
    if (entry && !is_pending(task))
        entry->flags |= OPEN_HAS_RETURNED;
    return entry && !(entry->flags & OPEN_HAS_RETURNED);
}

HOT_PATH uint64_t probe_wants_root(uint64_t key, uint64_t task)
{
    bool wants = false;
    WHILE_ON(wants = note_return(key, object_in(task)));
    return wants;
}

static bool give_root(uint64_t key, ObjectHandleID handle)
{
    struct open_request *entry = open_requests_find(key);
    if (!entry || entry->root)
        return false;
    entry->root = handle;
    return true;
}

HOT_PATH uint64_t probe_take_root(uint64_t key, uint64_t handle)
{
    bool is_taken = false;
    WHILE_ON(is_taken = give_root(key, (ObjectHandleID)handle));
    return is_taken || CLR(DestroyHandle, (ObjectHandleID)handle);
}

static void end(ObjectID context)
{
    ObjectID request = request_of_context(&trusting_reader, context);
    if (field_address(&trusting_reader, request, FIELD_ENDPOINT))
        request_end(&trusting_reader, request);
}

HOT_PATH uint64_t probe_request_ends(uint64_t context)
{
    WHILE_ON(end(object_in(context)));
    return 0;
}

HOT_PATH uint64_t probe_wants_activity(uint64_t unused, uint64_t activity)
{
    (void)unused;
    bool wants = false;
    WHILE_ON(wants = activity_is_root(&trusting_reader, object_in(activity)));
    return wants;
}

uint64_t probe_take_activity(uint64_t unused, uint64_t handle)
{
    (void)unused;
    bool is_taken = false;
    WHILE_ON(activity_begin(&trusting_reader, object_in(handle), (ObjectHandleID)handle);
             is_taken = true);
    return is_taken || CLR(DestroyHandle, (ObjectHandleID)handle);
}

HOT_PATH uint64_t probe_activity_stops(uint64_t activity)
{
    WHILE_ON(if (activity_is_root(&trusting_reader, object_in(activity)))
                 activity_end(&trusting_reader, object_in(activity)));
    return 0;
}

uint64_t probe_wants_joined_task(uint64_t unused, uint64_t action)
{
    (void)unused;
    bool wants = false;
    WHILE_ON(wants = object_fact(&trusting_reader, object_in(action), FACT_COMBINATOR) ==
                         COMBINATOR_WITHOUT_LIST &&
                     is_pending(object_in(action)) && task_links_have_room());
    return wants;
}

uint64_t probe_take_task(uint64_t ticket, uint64_t handle)
{
    bool is_taken = false;
    WHILE_ON(is_taken =
                 task_links_queue((ObjectHandleID)handle, (uint16_t)(ticket >> TICKET_CALL_SHIFT)));
    return is_taken || CLR(DestroyHandle, (ObjectHandleID)handle);
}

/* The thread's activity tells its request at once. Without one, we have to walk the stack. */
static struct request_identity find_caller(void)
{
    ThreadID thread;
    if (FAILED(CLR(GetCurrentThreadID, &thread)))
        thread = 0;
    struct command_state *state = thread_part(per_thread_find(), PART_COMMAND);
    struct heap_reader *reader = &state->reader;
    heap_reader_renew(reader, heap_gate.state);
    ObjectID root = activity_root_of(&trusting_reader, async_locals_own_activity(reader, thread));
    uint64_t key = root ? open_requests_key_of_span(activity_span_of(&trusting_reader, root)) : 0;
    if (key)
        return (struct request_identity){.key = key};
    return has_seen_requests || root ? own_walk_find_request() : (struct request_identity){0};
}

/* The calling thread has its per-thread state. */
static void count(uint16_t call)
{
    struct request_identity caller = find_caller();
    bool is_for_none = !caller.key || caller.key == KEY_OF_NO_REQUEST;
    struct request_called called = {.event = EVENT_CALLED,
                                    .call = call,
                                    .route = is_for_none ? ROUTE_OF_NO_REQUEST : caller.route,
                                    .key = is_for_none ? KEY_OF_NO_REQUEST : caller.key,
                                    .time = now_ns()};
    if (outgoing_call_wants_stack(call, called.time))
        called.stack = own_stack_capture(per_thread_find())->key;
    request_queue_put(&called, sizeof(called));
}

static uint64_t enter(uint64_t variable)
{
    struct per_thread *thread = per_thread_get();
    if (!thread)
        return 0;
    struct command_state *state = thread_part(thread, PART_COMMAND);
    uint64_t outer = state->variable;
    state->variable = variable;
    ObjectID command = object_in(variable);
    bool is_new = (!outer || object_in(outer) != command) &&
                  field_address(&trusting_reader, command, FIELD_COMMAND_TEXT);
    uint16_t call = is_new ? outgoing_call_of(&trusting_reader, command) : 0;
    if (call)
        count(call);
    return (uint64_t)call << TICKET_CALL_SHIFT | (outer ? outer : NO_OUTER_CALL);
}

HOT_PATH uint64_t probe_command_enters(uint64_t command)
{
    uint64_t ticket = 0;
    WHILE_ON(ticket = enter(command));
    return ticket;
}

static void leave(uint64_t ticket)
{
    struct per_thread *thread = per_thread_find();
    uint64_t outer = ticket & ((UINT64_C(1) << TICKET_CALL_SHIFT) - 1);
    if (thread)
        ((struct command_state *)thread_part(thread, PART_COMMAND))->variable =
            outer == NO_OUTER_CALL ? 0 : outer;
}

HOT_PATH uint64_t probe_command_leaves(uint64_t ticket)
{
    if (ticket)
        WHILE_ON(leave(ticket));
    return 0;
}

/* A task of one of the driver's async methods shows its command by itself. */
static bool is_opaque(ObjectID task)
{
    return is_pending(task) && !field_address(&trusting_reader, task, FIELD_MACHINE) &&
           !field_address(&trusting_reader, task, FIELD_FIRST_CONTINUATION);
}

HOT_PATH uint64_t probe_wants_command_task(uint64_t ticket, uint64_t task)
{
    bool wants = false;
    if (ticket >> TICKET_CALL_SHIFT)
        WHILE_ON(wants = is_opaque(object_in(task)) && task_links_have_room());
    return wants;
}

static void count_http(ObjectID request)
{
    uint16_t call = per_thread_get() ? outgoing_call_of(&trusting_reader, request) : 0;
    if (call)
        count(call);
}

uint64_t probe_http_sends(uint64_t request)
{
    WHILE_ON(count_http(object_in(request)));
    return 0;
}

void probe_calls_reset(void)
{
    per_thread_reset(PART_COMMAND, sizeof(struct command_state));
}
