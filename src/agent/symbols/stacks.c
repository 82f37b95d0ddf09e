#include "agent/symbols/stacks.h"

#include "agent/core/channel.h"
#include "agent/symbols/awaiting.h"
#include "agent/symbols/definitions.h"
#include "agent/symbols/inlined_calls.h"
#include "agent/unwind/walk.h"
#include "shared/base/idmap.h"

/* Beyond this we empty the tables and write known stacks again, which caps the tables at 8 MB. */
enum { MAX_REMEMBERED_NODES = 180000 };

static struct idmap locations;
static struct idmap nodes;
static uint32_t last_node;

static uint32_t intern_node(uint32_t parent, struct location location)
{
    /* A node's three numbers do not fit one key, so the location gets a number of its own. */
    uint64_t location_key = idmap_pair(location.code, location.offset);
    uint32_t number = (uint32_t)idmap_get(&locations, location_key);
    if (!number && idmap_put(&locations, location_key, locations.count + 1))
        number = (uint32_t)locations.count;

    uint64_t key = number ? idmap_pair(parent, number) : 0;
    uint32_t node = (uint32_t)idmap_get(&nodes, key);
    if (!node) {
        node = ++last_node;
        idmap_put(&nodes, key, node);
        record_encode_entry(
            &channel_new_nodes, RECORD_STACKS,
            &(struct node_entry){parent ? node - parent : 0, location.code, location.offset});
    }
    return node;
}

void stacks_forget(void)
{
    idmap_free(&locations);
    idmap_free(&nodes);
}

static struct location locate(struct frame frame, uint64_t time)
{
    return frame.code->kind == CODE_AWAITING ? awaiting_locate(frame, time)
                                             : definitions_locate(frame, time);
}

static uint32_t callee_of_frame(struct frame frame, struct location location, bool is_leaf)
{
    if (frame.code->kind == CODE_RUNTIME_WORK) {
        /* A marker without frames below it stands for a write barrier, which any code may need. */
        if (is_leaf)
            return CALLEE_UNKNOWN;
        bool is_for_object = frame.offset == RUNTIME_WORK_ALLOCATION ||
                             frame.offset == RUNTIME_WORK_GC ||
                             frame.offset == RUNTIME_WORK_EXCEPTIONS;
        return is_for_object ? CALLEE_ALLOCATE_OR_THROW : CALLEE_NATIVE;
    }
    return frame.code->kind == CODE_LIBRARY ? CALLEE_NATIVE : definitions_callee(location.code);
}

static uint32_t intern(const struct frame *frames, uint32_t depth, uint64_t time,
                       uint32_t leaf_callee, bool is_suspended)
{
    if (nodes.count > MAX_REMEMBERED_NODES)
        stacks_forget();
    uint32_t node = 0;
    uint32_t parent = 0;
    uint32_t caller_code = 0;
    /* A reader accepts only so many nodes, and the real frames come first. */
    uint32_t room = MAX_NODE_DEPTH - MAX_KERNEL_FRAMES - depth;
    struct location next = depth ? locate(frames[depth - 1], time) : (struct location){0};
    while (depth-- > 0) {
        struct location location = next;
        /*
         * A method calls its own finally block, but we show the two as one frame, as in the source.
         */
        if (!location.in_funclet || location.code != caller_code)
            parent = node;
        node = intern_node(parent, location);
        caller_code = location.code;
        if (depth)
            next = locate(frames[depth - 1], time);
        /* A suspended method is at an await, which the JIT's record puts in whatever ran last. */
        uint32_t kind = frames[depth].code->kind;
        is_suspended = kind == CODE_ASYNC_BEGIN || (is_suspended && kind != CODE_ASYNC_END);
        if (!location.inlining || is_suspended)
            continue;
        uint32_t callee =
            depth ? callee_of_frame(frames[depth - 1], next, depth == 1) : leaf_callee;
        struct location inlined[MAX_INLINE_DEPTH];
        for (uint32_t i = definitions_locate_inlined(location, callee, inlined); i-- > 0 && room;
             room--)
            node = intern_node(node, inlined[i]);
    }
    return node;
}

uint32_t stacks_intern(const struct frame *frames, uint32_t depth, uint64_t time)
{
    return intern(frames, depth, time, CALLEE_UNKNOWN, false);
}

uint32_t stacks_intern_suspended(const struct frame *frames, uint32_t depth, uint64_t time)
{
    return intern(frames, depth, time, CALLEE_UNKNOWN, true);
}

uint32_t stacks_intern_at_event(const struct frame *frames, uint32_t depth, uint64_t time)
{
    return intern(frames, depth, time, CALLEE_ALLOCATE_OR_THROW, false);
}

uint32_t stacks_add_node(uint32_t parent, uint32_t code)
{
    if (nodes.count > MAX_REMEMBERED_NODES)
        stacks_forget();
    return intern_node(parent, (struct location){.code = code});
}

uint32_t stacks_add_frame(uint32_t parent, struct frame frame)
{
    return intern_node(parent, definitions_locate(frame, 0));
}

uint32_t stacks_unknown(void)
{
    return stacks_intern(&(struct frame){&marker_code[CODE_UNKNOWN], 0}, 1, 0);
}

void stacks_clear(void)
{
    stacks_forget();
    last_node = 0;
}
