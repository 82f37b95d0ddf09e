#include "agent/async/running_objects.h"

#include "agent/async/type_facts.h"
#include "shared/image/async_fields.h"

enum { WORD = sizeof(uintptr_t), RUNNING = -1 };

static uintptr_t this_of(struct heap_reader *reader, const struct resumption *frame)
{
    return frame->this_slot ? heap_word(reader, frame->this_slot) : 0;
}

/*
 * A struct machine's builder refers to the box that the machine lies in. We do not know the
 * machine's layout yet, so we look through it for a reference to just below itself.
 */
static ObjectID box_around(struct heap_reader *reader, uintptr_t machine)
{
    enum { LARGEST_TASK = 1024, SEARCHED_SIZE = 2048 };
    for (uintptr_t at = machine; machine && at < machine + SEARCHED_SIZE; at += WORD) {
        ObjectID box = heap_peek(reader, at);
        if (box < machine && machine - box < LARGEST_TASK &&
            field_address(reader, box, FIELD_MACHINE) == machine)
            return box;
    }
    return 0;
}

static bool has_finished(struct heap_reader *reader, ObjectID object)
{
    uintptr_t state = field_address(reader, object, FIELD_STATE);
    return !state || heap_int(reader, state) < RUNNING;
}

struct running_machine running_machine_of(struct heap_reader *reader,
                                          const struct resumption *frame)
{
    uintptr_t machine = this_of(reader, frame);
    if (frame->role == ASYNC_STRUCT_MACHINE) {
        ObjectID box = box_around(reader, machine);
        return (struct running_machine){has_finished(reader, box) ? 0 : box, 0};
    }
    /* Every builder but that of an `async void` starts with its box. */
    ObjectID box = field_word(reader, machine, FIELD_BUILDER);
    if (!box || field_word(reader, box, FIELD_MACHINE) != machine || has_finished(reader, machine))
        return (struct running_machine){0};
    return (struct running_machine){box, machine};
}

/* A pooled box is no task. It holds a class machine by reference, and that is never reused. */
bool running_machine_may_be_reused(struct heap_reader *reader, const struct resumption *frame)
{
    ObjectID box =
        frame->role == ASYNC_STRUCT_MACHINE ? box_around(reader, this_of(reader, frame)) : 0;
    if (!box || field_address(reader, box, FIELD_TASK_DELEGATE))
        return false;
    return frame->is_ending_step ||
           heap_int(reader, field_address(reader, box, FIELD_STATE)) != RUNNING;
}

/* A task lets go of its delegate when it completes. */
ObjectID running_task_of(struct heap_reader *reader, const struct resumption *frame)
{
    ObjectID task = this_of(reader, frame);
    return field_word(reader, task, FIELD_TASK_DELEGATE) ? task : 0;
}

static bool is_info(struct heap_reader *reader, const struct resumption *frame, uintptr_t info)
{
    if (info < frame->sp || info > frame->caller_sp - INFO_SIZE)
        return false;
    uintptr_t outer = heap_peek(reader, info + INFO_OUTER);
    ObjectID next = heap_peek(reader, info + INFO_NEXT);
    return (!outer || outer >= frame->caller_sp) &&
           (!next || field_address(reader, next, FIELD_RESUME_INFO)) &&
           field_address(reader, heap_peek(reader, info + INFO_TASK), FIELD_FIRST_CONTINUATION);
}

/*
 * A thread-static variable points to the info, and the frame also holds the address of that
 * variable. That tells the info from other words of the frame that happen to look like one.
 */
static uintptr_t find_info(struct heap_reader *reader, const struct resumption *frame)
{
    uint32_t depth;
    if (fact_cache_get(frame->address, FACT_DISPATCHER_DEPTH, &depth))
        return is_info(reader, frame, frame->caller_sp - depth) ? frame->caller_sp - depth : 0;
    reader->met_stale_memory = true;
    for (uintptr_t at = frame->sp; at < frame->caller_sp; at += WORD) {
        uintptr_t variable = heap_peek(reader, at);
        if (!variable || (variable >= frame->sp && variable < frame->caller_sp))
            continue;
        uintptr_t info = heap_peek(reader, variable);
        if (is_info(reader, frame, info)) {
            fact_cache_put(frame->address, FACT_DISPATCHER_DEPTH,
                           (uint32_t)(frame->caller_sp - info));
            return info;
        }
    }
    return 0;
}

struct running_list running_list_of(struct heap_reader *reader, const struct resumption *frame)
{
    uintptr_t info = frame->caller_sp ? find_info(reader, frame) : 0;
    if (!info)
        return (struct running_list){0};
    ObjectID task = heap_word(reader, info + INFO_TASK);
    return (struct running_list){task, heap_word(reader, info + INFO_NEXT)};
}
