#include "agent/symbols/inlined_calls.h"

#include "shared/base/idmap.h"
#include "shared/image/callee.h"
#include "shared/image/il.h"
#include "shared/image/members.h"

struct call {
    uint32_t node;
    uint32_t callee;
    uint32_t il_offset;
};

struct calls {
    const struct call *start;
    const struct call *end;
};

uint32_t inlined_calls_callee_of(struct span method_name)
{
    /* An explicit implementation has the interface's name in front of its own. */
    size_t start = method_name.size;
    while (start && method_name.data[start - 1] != '.')
        start--;
    struct span name = span_from(method_name, start);
    return name.size ? (uint32_t)hash_bytes(0, name.data, name.size) | 1U << 31 : CALLEE_UNKNOWN;
}

static void add(struct buffer *calls, struct call call)
{
    buffer_add(calls, &call, sizeof(call));
}

static bool allocates_or_throws(uint16_t opcode)
{
    return opcode == IL_NEWOBJ || opcode == IL_NEWARR || opcode == IL_BOX || opcode == IL_THROW;
}

void inlined_calls_add(struct buffer *calls, uint32_t node, const struct metadata *metadata,
                       uint32_t method)
{
    if (!metadata)
        return;
    struct il_method il = {.code = metadata_method_code(metadata, method)};
    for (struct cursor c = cursor_over(il.code); cursor_more(&c);) {
        struct il_instruction at = il_take(&il, &c);
        struct callee callee =
            il_is_direct_call(at.opcode) ? callee_of(metadata, il_operand(at)) : (struct callee){0};
        bool is_external = at.opcode == IL_CALL && callee.token >> 24 == TABLE_METHOD_DEF &&
                           !metadata_method(metadata, callee.token).address;
        if (is_external)
            add(calls, (struct call){node, CALLEE_NATIVE, at.offset});
        if (is_external || allocates_or_throws(at.opcode))
            add(calls, (struct call){node, CALLEE_ALLOCATE_OR_THROW, at.offset});
        if (at.opcode == IL_CALLI || span_is(callee.name, "Invoke"))
            add(calls, (struct call){node, CALLEE_INDIRECT, at.offset});
        if (callee.name.size)
            add(calls, (struct call){node, inlined_calls_callee_of(callee.name), at.offset});
    }
}

static const struct call *first_from(struct calls calls, uint32_t node)
{
    while (calls.start < calls.end) {
        const struct call *middle = calls.start + (calls.end - calls.start) / 2;
        if (middle->node < node)
            calls.start = middle + 1;
        else
            calls.end = middle;
    }
    return calls.start;
}

/* Returns whether the node has such a call. If it has several, we know no place for it. */
static bool find_in_node(struct calls calls, uint32_t callee, struct inline_mapping *place)
{
    size_t count = 0;
    for (const struct call *call = first_from(calls, place->node);
         call < calls.end && call->node == place->node; call++) {
        if (call->callee == callee)
            place->il_offset = count++ ? UINT32_MAX : call->il_offset;
    }
    return count;
}

/* A parent's index is less than its children's. */
static uint32_t common_ancestor(const struct inline_tree *tree, uint32_t one, uint32_t other)
{
    while (one != other) {
        if (one > other)
            one = tree->nodes[one].parent;
        else
            other = tree->nodes[other].parent;
    }
    return one;
}

/* A native call is often made by a wrapper that is inlined too, and has no mapping of its own. */
static bool leads_to_native_call(struct calls calls, const struct inline_tree *tree, uint32_t node)
{
    for (const struct call *call = first_from(calls, node); call < calls.end; call++) {
        if (call->callee == CALLEE_NATIVE && common_ancestor(tree, node, call->node) == node)
            return true;
    }
    return false;
}

/* A method that is a single expression has no mapping, so it may be anywhere in the tree. */
static bool find_anywhere(struct calls calls, const struct inline_tree *tree, uint32_t callee,
                          struct inline_mapping *place)
{
    size_t count = 0;
    for (const struct call *call = calls.start; call < calls.end; call++) {
        if (call->callee != callee)
            continue;
        place->node = count ? common_ancestor(tree, place->node, call->node) : call->node;
        place->il_offset = count++ ? UINT32_MAX : call->il_offset;
    }
    return count;
}

struct inline_mapping inlined_calls_find(const struct buffer *buffer,
                                         const struct inline_tree *tree,
                                         struct inline_mapping recorded, uint32_t callee)
{
    if (callee == CALLEE_UNKNOWN || !buffer->size)
        return recorded;
    const struct call *first = (const void *)buffer->data;
    struct calls calls = {first, first + buffer->size / sizeof(*first)};
    struct inline_mapping place = recorded;
    for (;; place.node = tree->nodes[place.node].parent) {
        if (find_in_node(calls, callee, &place) || find_in_node(calls, CALLEE_INDIRECT, &place))
            return place.node == recorded.node && place.il_offset == UINT32_MAX ? recorded : place;
        if (place.node == INLINE_ROOT)
            break;
        if (callee == CALLEE_NATIVE && leads_to_native_call(calls, tree, place.node)) {
            place.il_offset = place.node == recorded.node ? recorded.il_offset : UINT32_MAX;
            return place;
        }
    }
    if (callee < FIRST_NAMED_CALLEE)
        return place;
    /*
     * If no method has the call, the JIT has put in a helper, or the callee has passed the call on.
     * We cannot check either, so we leave the inlined methods out.
     */
    find_anywhere(calls, tree, callee, &place);
    return place;
}
