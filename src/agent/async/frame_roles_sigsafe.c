#include "agent/async/frame_roles.h"

#include "agent/core/module_index.h"
#include "agent/unwind/argument_slot.h"

atomic_uint frame_roles_version;

union packed_role {
    uint32_t word;
    struct {
        unsigned role : 3;
        unsigned serves_requests : 1;
        unsigned ends_step : 1;
        unsigned filled_at : 9;
        unsigned this_words : 18;
    };
};

/*
 * Finding an address's function in an image is a binary search, so we cache the result. Each entry
 * has part of the address's hash, and then a packed role.
 */
static _Atomic uint64_t recent_addresses[1024];

static const struct runtime_function *function_of(struct frame frame)
{
    return unwind_table_find(&((const struct managed_code *)frame.code)->unwind, frame.offset);
}

static _Atomic uint32_t *role_place(struct frame frame, const struct runtime_function *function)
{
    struct managed_code *code = (struct managed_code *)frame.code;
    if (frame.code->kind == CODE_JIT)
        return &code->own_role;
    return function && code->roles ? &code->roles[function - code->unwind.functions] : NULL;
}

static union packed_role describe(const struct managed_code *code,
                                  const struct runtime_function *function, FunctionID id)
{
    ModuleID module_id;
    mdMethodDef token;
    const struct module *module =
        id && function && SUCCEEDED(CLR(GetFunctionInfo, id, NULL, &module_id, &token))
            ? module_index_find(module_id)
            : NULL;
    enum async_role role = module ? async_role_of(&module->metadata, token) : ASYNC_PLAIN;
    if (role == ASYNC_PLAIN || role == ASYNC_RESUMER)
        return (union packed_role){.role = role & 7,
                                   .ends_step =
                                       module && async_method_ends_step(&module->metadata, token)};
    struct argument_slot slot = argument_slot_of(code, function);
    /* A catch or finally block runs in the frame of its method, which is further out. */
    if (slot.is_funclet)
        return (union packed_role){.role = ASYNC_PLAIN};
    union packed_role packed = {
        .role = role & 7,
        .serves_requests = async_method_serves_requests(&module->metadata, token),
        .filled_at = slot.filled_at & 0x1ff,
        .this_words = slot.depth / sizeof(uintptr_t) & 0x3ffff,
    };
    if (packed.filled_at != slot.filled_at || packed.this_words * sizeof(uintptr_t) != slot.depth)
        packed.this_words = 0;
    return packed;
}

void frame_role_store(struct frame frame, uintptr_t function_id)
{
    const struct managed_code *code = (const struct managed_code *)frame.code;
    bool is_image = frame.code->kind == CODE_READY_TO_RUN;
    const struct runtime_function *function = is_image             ? function_of(frame)
                                              : code->unwind.count ? code->unwind.functions
                                                                   : NULL;
    _Atomic uint32_t *place = role_place(frame, function);
    if (!place)
        return;
    union packed_role packed = describe(code, function, function_id);
    *place = packed.word;
    if (is_image && (packed.serves_requests || packed.role >= ASYNC_RESUMER))
        frame_roles_version++;
}

static union packed_role role_at(union packed_role packed, uintptr_t offset_in_function)
{
    if (offset_in_function < packed.filled_at)
        packed.this_words = 0;
    return packed;
}

static union packed_role compiled_role(struct frame frame)
{
    const struct managed_code *code = (const struct managed_code *)frame.code;
    if (!code->own_role)
        frame_role_store(frame, code->function_id);
    union packed_role packed = {.word = code->own_role};
    if (packed.role != ASYNC_PLAIN && code->unwind.count > 1 &&
        frame.offset >= code->unwind.functions[1].begin)
        return (union packed_role){.role = ASYNC_PLAIN};
    return role_at(packed, frame.offset);
}

static union packed_role precompiled_role(struct frame frame)
{
    uint64_t hash = hash_u64(frame.code->start + frame.offset);
    _Atomic uint64_t *recent = &recent_addresses[hash % COUNT_OF(recent_addresses)];
    uint64_t entry = *recent;
    if (entry && entry >> 32 == hash >> 32)
        return (union packed_role){.word = (uint32_t)entry};
    const struct runtime_function *function = function_of(frame);
    _Atomic uint32_t *place = role_place(frame, function);
    if (!place)
        return (union packed_role){.role = ASYNC_PLAIN};
    union packed_role packed =
        role_at((union packed_role){.word = *place}, frame.offset - function->begin);
    if (packed.word)
        *recent = idmap_pair((uint32_t)(hash >> 32), packed.word);
    return packed;
}

struct frame_role frame_role_of(struct frame frame)
{
    union packed_role packed = {.role = ASYNC_PLAIN};
    if (frame.code->kind == CODE_JIT)
        packed = compiled_role(frame);
    else if (frame.code->kind == CODE_READY_TO_RUN)
        packed = precompiled_role(frame);
    return (struct frame_role){packed.role, packed.serves_requests, packed.ends_step,
                               (uint32_t)(packed.this_words * sizeof(uintptr_t))};
}

uint32_t frame_this_depth(struct frame frame)
{
    const struct runtime_function *function = function_of(frame);
    struct argument_slot slot = {0};
    if (function)
        slot = argument_slot_of((const struct managed_code *)frame.code, function);
    return function && frame.offset - function->begin >= slot.filled_at ? slot.depth : 0;
}

void frame_roles_forget(void)
{
    for (size_t i = 0; i < COUNT_OF(recent_addresses); i++) {
        if (recent_addresses[i])
            recent_addresses[i] = 0;
    }
}
