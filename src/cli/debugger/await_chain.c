#include "cli/debugger/await_chain.h"

#include "cli/debugger/async_links.h"
#include "cli/debugger/async_machines.h"
#include "cli/debugger/remote_memory.h"
#include "cli/debugger/runtime_async.h"
#include "cli/debugger/statics.h"
#include "cli/debugger/types.h"
#include "cli/debugger/variables.h"
#include "cli/support/memory.h"
#include "shared/base/idmap.h"
#include "shared/image/async_fields.h"
#include "shared/image/async_methods.h"
#include "shared/image/await_points.h"
#include "shared/image/state_machine.h"

static bool serves_requests(const struct frame *frame)
{
    return async_method_serves_requests(&frame->assembly->metadata, frame->method);
}

static void add_caller(struct await_chain *chain, struct frame frame)
{
    frame.is_awaiting = true;
    arrput(chain->callers, frame);
    chain->is_whole = serves_requests(&frame);
}

struct await_search {
    int32_t state;
    struct frame *frame;
};

static void take_await(uint32_t state, uint32_t il_offset, void *context)
{
    struct await_search *search = context;
    if ((int32_t)state == search->state)
        frame_set_offset(search->frame, il_offset);
}

/* A machine that is at no await is running on some thread. Its frame then has no line. */
static void add_machine(struct await_chain *chain, struct value machine)
{
    struct value closure = machine_next_closure(machine);
    struct frame frame = {.machine = machine, .holder = closure.at ? closure : machine};
    struct value resolved = frame.holder;
    if (value_follow(&resolved, &remote_memory) != REACHED || !resolved.type.layout)
        return;
    struct type_definition type = type_definition_of_layout(resolved.type.layout);
    if (!type.assembly)
        return;
    const struct metadata *metadata = &type.assembly->metadata;
    const struct field *state = layout_field_for(resolved.type.layout, GENERATED_STATE);
    frame.assembly = type.assembly;
    frame.method =
        state ? state_machine_step(metadata, type.token) : closure_body(metadata, type.token);
    if (state)
        await_points_each(
            metadata, frame.method, take_await,
            &(struct await_search){(int32_t)value_bits(value_field(resolved, state)), &frame});
    add_caller(chain, frame);
}

/* The runtime itself makes frames of the continuations of its async methods. */
static void add_continuations(struct await_chain *chain, uint64_t task, uint64_t first)
{
    struct frame *frames = frames_of_continuations(first);
    for (size_t i = 0; i < arrlenu(frames) && !chain->is_whole; i++) {
        frames[i].call = (struct runtime_call){task, arrlenu(frames) - 1 - i};
        add_caller(chain, frame_copy(&frames[i]));
    }
    frames_free(frames);
}

/* The caller of an async iterator awaits the machine itself, and not its box. */
static uint64_t awaiter_of_box(uint64_t box)
{
    struct value promise;
    return async_link_find(async_link_follow(box, LINK_TO_MACHINE), LINK_TO_NEXT, &promise)
               ? pointer_at(promise.at)
               : async_link_follow(box, LINK_TO_NEXT);
}

/* Several may await one task. The first is nearly always the one that started it. */
static uint64_t first_awaiter(uint64_t array)
{
    struct value list = remote_memory_reference(array);
    struct items items;
    if (value_follow(&list, &remote_memory) != REACHED || !value_has_items(list) ||
        value_items(list, &items, &remote_memory) != REACHED ||
        items.first.type.element != ELEMENT_TYPE_OBJECT ||
        !items_are_readable(&items, items.count, &remote_memory))
        return 0;
    for (uint32_t i = 0; i < items.count; i++) {
        uint64_t awaiter = pointer_at(items_at(&items, i).at);
        if (async_link_find(awaiter, LINK_TO_NEXT, &(struct value){0}))
            return awaiter;
    }
    return 0;
}

/* Adds the frames that the object holds, and returns the object that it resumes. */
static uint64_t pass(struct await_chain *chain, uint64_t object)
{
    struct value machine;
    if (async_link_find(object, LINK_TO_MACHINE, &machine)) {
        add_machine(chain, machine);
        return awaiter_of_box(object);
    }
    uint64_t awaiters = async_link_follow(object, LINK_TO_LIST_ITEMS);
    if (awaiters)
        return first_awaiter(awaiters);
    add_continuations(chain, object, async_link_follow(object, LINK_TO_FIRST_CONTINUATION));
    return async_link_follow(object, LINK_TO_NEXT);
}

/* Tasks that wait for each other form a circle, so we pass each object only once. */
static void pass_all(struct await_chain *chain, uint64_t next)
{
    struct idmap passed = {0};
    while (next && !chain->is_whole && !idmap_get(&passed, next)) {
        must(idmap_put(&passed, next, true));
        next = pass(chain, next);
    }
    idmap_free(&passed);
}

void await_chain_follow_box(struct await_chain *chain, uint64_t box)
{
    pass_all(chain, awaiter_of_box(box));
}

static bool follow_dispatcher(struct await_chain *chain, struct dispatch dispatch)
{
    add_continuations(chain, dispatch.task, dispatch.next);
    pass_all(chain, async_link_follow(dispatch.task, LINK_TO_NEXT));
    return true;
}

/*
 * The thread knows only the innermost task that it runs. Optimised code may have lost its `this`.
 */
static uint64_t running_task(const struct frame *frames, size_t index)
{
    bool is_innermost = true;
    for (size_t i = 0; i < index; i++)
        is_innermost &= frame_role(&frames[i]) != ASYNC_TASK_RUNNER;
    if (is_innermost)
        return statics_read_word(&frames[index], TASKS, "Task", "t_currentTask");
    struct variable task = variable_of_argument(&frames[index], 0);
    return task.reach == REACHED ? pointer_at(task.value.at) : 0;
}

/*
 * A thread also runs a task by itself when it would otherwise wait for it, and is then its caller.
 */
static bool follow_task(struct await_chain *chain, uint64_t task)
{
    uint64_t next = async_link_follow(task, LINK_TO_NEXT);
    pass_all(chain, next);
    return next || async_link_find(task, LINK_TO_ANTECEDENT, &(struct value){0});
}

/*
 * FSharp.Core's general machine may have lost its `this`, which the frames that it calls pass on.
 */
static uint64_t box_of(const struct frame *frames, size_t index)
{
    uint64_t box = machine_of(frames, index).task;
    bool is_general = assembly_is_fsharp_core(frames[index].assembly);
    while (is_general && !box && index-- > 0 && !assembly_is_core(frames[index].assembly) &&
           frame_role(&frames[index]) == ASYNC_PLAIN)
        box = machine_of(frames, index).task;
    return box;
}

/* Until its first await, a struct machine is a local variable of the stub that started it. */
static bool is_resumed(const struct frame *frames, size_t index)
{
    if (index + 1 < arrlenu(frames) && frame_role(&frames[index + 1]) == ASYNC_RESUMER)
        return true;
    /* The compiler may have inlined the resumer, if there was no execution context to restore. */
    uint64_t box = box_of(frames, index);
    const struct type_layout *layout = box ? type_of_object(box, 0) : NULL;
    return layout && variable_of_argument(&frames[index], 0).address - box <= layout->size;
}

bool await_chain_follow(struct await_chain *chain, const struct frame *frames, size_t index)
{
    enum async_role role = frame_role(&frames[index]);
    chain->is_whole = serves_requests(&frames[index]);
    if (chain->is_whole)
        return true;
    if (role == ASYNC_DISPATCHER)
        return follow_dispatcher(chain, runtime_async_dispatch(frames, index));
    if (role == ASYNC_TASK_RUNNER)
        return follow_task(chain, running_task(frames, index));
    if (!async_role_is_machine(role) || !is_resumed(frames, index))
        return false;
    await_chain_follow_box(chain, box_of(frames, index));
    return true;
}
