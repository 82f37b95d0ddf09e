#include "agent/symbols/bodies.h"

#include "agent/symbols/inlinable_calls.h"
#include "agent/symbols/inlined_calls.h"
#include "agent/symbols/tiers.h"
#include "shared/image/callee.h"
#include "shared/image/il.h"
#include "shared/image/members.h"

#include <stdlib.h>

struct declared {
    const struct metadata *metadata; /* NULL if it is not known */
    mdMethodDef token;
};

static struct declared declaration_of(FunctionID function)
{
    ModuleID id;
    mdMethodDef token = 0;
    const struct module *module =
        SUCCEEDED(CLR(GetFunctionInfo, function, NULL, &id, &token)) ? modules_find(id) : NULL;
    return (struct declared){module ? &module->metadata : NULL, token};
}

/*
 * Since .NET 10 the place of a call is often garbage. So we keep it only if a method of that name
 * is called there, and otherwise take the only such call. Returns UINT32_MAX if that fails.
 */
static uint32_t find_call(struct declared caller, struct declared callee, uint32_t stored)
{
    if (!caller.metadata || !callee.metadata)
        return UINT32_MAX;
    struct span name = metadata_method_name(callee.metadata, callee.token);
    struct il_method il = {.code = metadata_method_code(caller.metadata, caller.token)};
    uint32_t found = UINT32_MAX;
    size_t count = 0;
    for (struct cursor c = cursor_over(il.code); cursor_more(&c);) {
        struct il_instruction call = il_take(&il, &c);
        if (!il_is_direct_call(call.opcode) ||
            !span_equal(callee_of(caller.metadata, il_operand(call)).name, name))
            continue;
        if (call.offset == stored)
            return stored;
        found = call.offset;
        count++;
    }
    return count == 1 ? found : UINT32_MAX;
}

/* The root's line comes from its ordinary map, so we need only the calls in inlined methods. */
static void check_call_offsets(struct inline_tree *tree)
{
    for (uint32_t i = 1; i < tree->node_count; i++) {
        struct inline_node *node = &tree->nodes[i];
        if (node->parent != INLINE_ROOT)
            node->call_offset = find_call(declaration_of(tree->nodes[node->parent].method),
                                          declaration_of(node->method), node->call_offset);
    }
}

static struct inlining *inlining_new(struct span encoded, FunctionID function, bool may_unload)
{
    struct inline_tree *tree = inline_tree_decode(encoded, function);
    struct inlining *inlining = tree ? calloc(1, sizeof(*inlining)) : NULL;
    if (!inlining) {
        free(tree);
        return NULL;
    }
    inlining->tree = tree;
    inlining->methods = may_unload ? calloc(tree->node_count, sizeof(*inlining->methods)) : NULL;
    if (may_unload && !inlining->methods) {
        inlining_free(inlining);
        return NULL;
    }
    check_call_offsets(tree);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        struct declared method = declaration_of(tree->nodes[i].method);
        inlined_calls_add(&inlining->calls, i, method.metadata, method.token);
    }
    for (uint32_t i = 1; may_unload && i < tree->node_count; i++)
        inlining->methods[i].description = method_describe(tree->nodes[i].method, 0);
    return inlining;
}

static struct method_description *describe(FunctionID function, uintptr_t start)
{
    struct method_description *description = method_describe(function, start);
    if (description && description->module)
        description->as_callee = inlined_calls_callee_of(
            metadata_method_name(&description->module->metadata, description->token));
    return description;
}

struct method_description *body_describe(struct managed_code *body, bool may_unload)
{
    struct method_description *description = describe(body->function_id, body->code.start);
    if (!description || !description->module)
        return description;
    struct jit_debug_info info = jit_debug_info_read(body->code.start);
    description->tier = tier_of(body, description, &info);
    inlining_free(body->inlining);
    body->inlining = inlining_new(buffer_span(&info.inlining), body->function_id, may_unload);
    if (!info.inlining.size &&
        (description->tier == TIER_OPTIMISED || description->tier == TIER_UNKNOWN))
        inlinable_calls_list(description->module, description->token, false,
                             &description->inlinable_calls);
    jit_debug_info_free(&info);
    return description;
}

struct method_description *body_describe_precompiled(FunctionID function, uintptr_t start)
{
    struct method_description *description = describe(function, start);
    if (!description || !description->module)
        return description;
    description->tier = TIER_PRECOMPILED;
    inlinable_calls_list(description->module, description->token, true,
                         &description->inlinable_calls);
    return description;
}

void inlining_free(struct inlining *inlining)
{
    if (!inlining)
        return;
    for (uint32_t i = 0; inlining->methods && i < inlining->tree->node_count; i++)
        method_description_free(inlining->methods[i].description);
    free(inlining->methods);
    buffer_free(&inlining->calls);
    free(inlining->tree);
    free(inlining);
}
