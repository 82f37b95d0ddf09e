#include "agent/async/chain.h"

#include "agent/async/running_objects.h"
#include "agent/async/type_facts.h"
#include "agent/unwind/walk.h"

/* Tasks that wait for each other form a circle, so a walk needs a limit. */
enum { MAX_STEPS = 4096, MAX_AWAITERS = 16, WORD = sizeof(uintptr_t) };

/* The last place is for a marker. We go on without adding frames, to find the request. */
static void add_caller(struct chain *chain, struct frame frame)
{
    if (chain->depth < MAX_ASYNC_CALLERS - 1)
        chain->callers[chain->depth++] = frame;
    else
        chain->callers[(chain->depth = MAX_ASYNC_CALLERS) - 1] =
            (struct frame){&marker_code[CODE_TRUNCATED], 0};
}

struct frame chain_frame_of_machine(struct heap_reader *reader, ObjectID object)
{
    ClassID type = method_table_of(reader, object);
    uint32_t state_offset = type_fact(reader, type, FIELD_STATE);
    if (!state_offset || type >> AWAIT_SHIFT)
        return (struct frame){&marker_code[CODE_UNKNOWN], 0};
    int32_t state = heap_int(reader, object + state_offset);
    uint64_t await = state >= 0 && state < UINT16_MAX ? (uint64_t)state + 1 : 0;
    uintptr_t packed = type | type_fact(reader, type, FACT_IS_COLLECTIBLE);
    return (struct frame){&marker_code[CODE_AWAITING], packed | await << AWAIT_SHIFT};
}

/* Each tells its method by an address in it. */
struct frame chain_frame_of_continuation(struct heap_reader *reader, ObjectID continuation)
{
    enum { ADDRESS_OFFSET = WORD }; /* in the runtime's CORINFO_AsyncResumeInfo */
    uintptr_t info = field_word(reader, continuation, FIELD_RESUME_INFO);
    uintptr_t address = info ? heap_peek(reader, info + ADDRESS_OFFSET) : 0;
    struct managed_code *code = address ? code_map_find(address) : NULL;
    if (code)
        return (struct frame){&code->code, address - code->code.start};
    return (struct frame){address ? &marker_code[CODE_UNKNOWN] : NULL, address};
}

/* The method that serves requests keeps its `this` among its first few variables. */
static ObjectID request_among(struct heap_reader *reader, uintptr_t variables, size_t size)
{
    for (uintptr_t at = variables; at < variables + size; at += WORD) {
        if (field_address(reader, heap_peek(reader, at), FIELD_ENDPOINT))
            return heap_word(reader, at);
    }
    return 0;
}

static void find_request(struct chain *chain, uintptr_t variables, size_t size)
{
    chain->is_whole = true;
    chain->request = request_among(chain->reader, variables, size);
}

enum { REQUEST_SEARCH_SIZE = 16 * WORD };

/* The caller of an async iterator awaits the machine itself, and not its box. */
static ObjectID awaiter_of(struct chain *chain, ObjectID box, ObjectID class_machine)
{
    uintptr_t promise = field_address(chain->reader, class_machine, FIELD_NEXT);
    return promise ? heap_word(chain->reader, promise) : field_word(chain->reader, box, FIELD_NEXT);
}

static ObjectID pass_box(struct chain *chain, ObjectID box, uintptr_t machine_field)
{
    struct heap_reader *reader = chain->reader;
    ClassID type = method_table_of(reader, box);
    ObjectID class_machine =
        type_fact(reader, type, FIELD_STATE) ? 0 : heap_word(reader, machine_field);
    add_caller(chain, chain_frame_of_machine(reader, class_machine ? class_machine : box));
    if (type_fact(reader, type, FACT_SERVES_REQUESTS))
        find_request(chain, class_machine ? class_machine + WORD : machine_field,
                     REQUEST_SEARCH_SIZE);
    return awaiter_of(chain, box, class_machine);
}

/*
 * Methods that use the runtime's own async support share one task, which has a list of their
 * continuations.
 */
static void pass_continuations(struct chain *chain, ObjectID continuation)
{
    struct heap_reader *reader = chain->reader;
    for (int step = 0; continuation && step < MAX_STEPS && !chain->is_whole; step++) {
        struct frame frame = chain_frame_of_continuation(reader, continuation);
        if (frame.code)
            add_caller(chain, frame);
        if (frame.code && frame_role_of(frame).serves_requests)
            find_request(chain, continuation + WORD,
                         method_table_object_size(reader, method_table_of(reader, continuation)) -
                             2 * WORD);
        continuation = field_word(reader, continuation, FIELD_NEXT_CONTINUATION);
    }
}

/* A task that several await has a list of them. The first has nearly always started it. */
static ObjectID first_awaiter(struct heap_reader *reader, ObjectID array)
{
    uint32_t length = (uint32_t)heap_peek(reader, array + LENGTH_OFFSET);
    for (uintptr_t i = 0; i < length && i < MAX_AWAITERS; i++) {
        ObjectID awaiter = heap_word(reader, array + ELEMENTS_OFFSET + i * WORD);
        if (field_address(reader, awaiter, FIELD_NEXT))
            return awaiter;
    }
    return 0;
}

ObjectID chain_pass(struct chain *chain, ObjectID object)
{
    struct heap_reader *reader = chain->reader;
    uintptr_t machine_field = field_address(reader, object, FIELD_MACHINE);
    if (machine_field)
        return pass_box(chain, object, machine_field);
    ObjectID awaiters = field_word(reader, object, FIELD_LIST_ITEMS);
    if (awaiters)
        return first_awaiter(reader, awaiters);
    pass_continuations(chain, field_word(reader, object, FIELD_FIRST_CONTINUATION));
    return field_word(reader, object, FIELD_NEXT);
}

ObjectID chain_request_of(struct heap_reader *reader, const struct resumption *frame)
{
    if (!frame->this_slot)
        return 0;
    return async_role_is_machine(frame->role)
               ? request_among(reader, heap_word(reader, frame->this_slot), REQUEST_SEARCH_SIZE)
               : request_among(reader, frame->this_slot, WORD);
}

/* Returns the first object that awaits the frame's work. */
static ObjectID start(struct chain *chain, const struct resumption *from)
{
    if (from->role == ASYNC_DISPATCHER) {
        struct running_list list = running_list_of(chain->reader, from);
        pass_continuations(chain, list.next);
        return field_word(chain->reader, list.task, FIELD_NEXT);
    }
    struct running_machine running = running_machine_of(chain->reader, from);
    chain->reader->met_stale_memory |= !running.box;
    return awaiter_of(chain, running.box, running.class_machine);
}

bool chain_follow(struct chain *chain, const struct resumption *from)
{
    ObjectID next = 0;
    if (from->serves_requests) {
        chain->request = chain_request_of(chain->reader, from);
        chain->is_whole = true;
    } else if (from->role == ASYNC_TASK_RUNNER) {
        ObjectID task = running_task_of(chain->reader, from);
        chain->reader->met_stale_memory |= !task;
        next = field_word(chain->reader, task, FIELD_NEXT);
        /* Whoever runs a ContinueWith has only completed its antecedent, and is no caller. */
        if (!next && !field_address(chain->reader, task, FIELD_ANTECEDENT))
            return false;
    } else {
        next = start(chain, from);
    }
    for (int step = 0; next && step < MAX_STEPS && !chain->is_whole; step++)
        next = chain_pass(chain, next);
    if (!chain->is_whole)
        add_caller(chain, (struct frame){&marker_code[CODE_CALLER_UNKNOWN], 0});
    return true;
}
