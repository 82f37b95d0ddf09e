#include "agent/async/resumptions.h"

static struct resumption describe(struct walked_stack stack, uint32_t index, struct frame_role role)
{
    struct frame frame = stack.frames[index];
    struct resumption found = {.address = frame.code->start + frame.offset,
                               .role = role.role,
                               .serves_requests = role.serves_requests,
                               .is_ending_step =
                                   index && frame_role_of(stack.frames[index - 1]).ends_step};
    if (index + 1 >= stack.sp_count)
        return found;
    found.sp = stack.sps[index];
    found.caller_sp = stack.sps[index + 1];
    /* In an epilogue, the method may have given up that part of its frame. */
    if (role.this_depth && found.caller_sp - role.this_depth >= found.sp)
        found.this_slot = found.caller_sp - role.this_depth;
    return found;
}

/* Until its first await, a struct machine is a local variable of the stub that started it. */
static bool has_left_stack(struct heap_reader *reader, struct walked_stack stack, uint32_t index,
                           const struct resumption *frame)
{
    enum { FRAMES_TO_STUB = 4 };
    if (!frame->this_slot || index + FRAMES_TO_STUB >= stack.sp_count)
        return false;
    uintptr_t machine = heap_peek(reader, frame->this_slot);
    return machine && (machine < frame->sp || machine > stack.sps[stack.sp_count - 1]);
}

static bool is_resumption(struct heap_reader *reader, struct walked_stack stack, uint32_t index,
                          const struct resumption *frame, enum async_role caller)
{
    if (frame->serves_requests || frame->role == ASYNC_DISPATCHER ||
        frame->role == ASYNC_TASK_RUNNER)
        return true;
    if (!async_role_is_machine(frame->role))
        return false;
    /* The compiler may have inlined the resumer, if there was no execution context to restore. */
    return caller == ASYNC_RESUMER ||
           (frame->role == ASYNC_STRUCT_MACHINE && has_left_stack(reader, stack, index, frame));
}

void resumptions_find(struct heap_reader *reader, struct walked_stack stack,
                      struct resumptions *out)
{
    out->count = 0;
    out->has_managed_frames = out->met_unknown_roles = false;
    struct frame_role caller =
        stack.depth ? frame_role_of(stack.frames[0]) : (struct frame_role){0};
    for (uint32_t i = 0; i < stack.depth && out->count < MAX_RESUMPTIONS; i++) {
        struct frame_role role = caller;
        caller = i + 1 < stack.depth ? frame_role_of(stack.frames[i + 1]) : (struct frame_role){0};
        out->has_managed_frames |= code_is_managed(stack.frames[i].code);
        out->met_unknown_roles |= !role.role;
        /* A resumer calls little else that keeps its `this`, and the heap will tell for sure. */
        if (!role.role && caller.role == ASYNC_RESUMER) {
            role.this_depth = frame_this_depth(stack.frames[i]);
            role.role = role.this_depth ? ASYNC_STRUCT_MACHINE : ASYNC_PLAIN;
        }
        if (role.role <= ASYNC_PLAIN)
            continue;
        struct resumption frame = describe(stack, i, role);
        if (!is_resumption(reader, stack, i, &frame, caller.role))
            continue;
        out->frame_counts[out->count] = (uint16_t)(i + 1);
        out->all[out->count++] = frame;
        if (role.role != ASYNC_TASK_RUNNER)
            return;
    }
}

bool resumptions_are_same(const struct resumptions *a, const struct resumptions *b)
{
    if (a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        const struct resumption *x = &a->all[i];
        const struct resumption *y = &b->all[i];
        if (x->this_slot != y->this_slot || x->caller_sp != y->caller_sp || x->role != y->role ||
            x->serves_requests != y->serves_requests || x->is_ending_step != y->is_ending_step ||
            (x->role == ASYNC_DISPATCHER && x->address != y->address))
            return false;
    }
    return true;
}
