#include "agent/events/own_stack.h"

#include "agent/async/async_support.h"
#include "agent/events/own_context.h"
#include "agent/events/stack_queue.h"
#include "agent/events/trimming.h"
#include "agent/events/walker_pool.h"
#include "agent/symbols/stacks.h"
#include "agent/unwind/code_map.h"
#include "shared/platform/pages.h"

/* A thread that loses the processor during a walk keeps its walker, so many may be in use. */
enum { MAX_WALKERS = 1024 };

enum { CACHED_STACKS = 4, MAX_CHECKS = 312, UNKNOWN_STACK = 1 };

struct cached_stack {
    struct own_stack stack;
    uintptr_t base;
    uint64_t code_version;
    uint64_t physical_key;
    struct resumptions resumptions;
    bool reusable;
    uint32_t check_count;
    uint32_t offsets[MAX_CHECKS]; /* from `base` to the stack slots that had these values */
    uintptr_t values[MAX_CHECKS];
};

struct stack_cache {
    unsigned next;
    volatile bool is_in_use;
    struct cached_stack kept[CACHED_STACKS];
};

_Static_assert(sizeof(struct stack_cache) <= THREAD_PART_SIZE, "the cache must fit their part");

struct walker {
    uint32_t depth;
    struct unwind_cache cache;
    struct method_cache methods;
    struct frame frames[MAX_WALK_FRAMES];
    struct frame_place places[MAX_WALK_FRAMES];
    uintptr_t sps[MAX_WALK_FRAMES];
    struct stack_sender sender;
};

static struct walker_slot walkers[MAX_WALKERS];

static void add_check(struct cached_stack *cached, uintptr_t slot, uintptr_t value)
{
    if (cached->check_count == MAX_CHECKS || slot - cached->base > UINT32_MAX) {
        cached->reusable = false;
        return;
    }
    cached->offsets[cached->check_count] = (uint32_t)(slot - cached->base);
    cached->values[cached->check_count++] = value;
}

static void note_frame(struct unwinder *unwinder, void *context)
{
    struct walker *walker = context;
    const uintptr_t *registers = unwinder->registers;
    walker->sps[walker->depth] = registers[REGISTER_SP];
    walker->places[walker->depth++] =
        (struct frame_place){registers[REGISTER_PC], registers[REGISTER_SP], registers[REGISTER_FP],
                             unwinder->inputs.fp_slot};
}

static void add_checks(struct cached_stack *cached, const struct frame_place *places,
                       uint32_t depth)
{
    uintptr_t root = places[depth - 1].sp;
    for (const struct frame_place *place = places + 1; place < places + depth; place++) {
        add_check(cached, place->sp - sizeof(uintptr_t), place->pc);
        /*
         * A frame of variable size depends on fp. An fp that points outside the stack is just data.
         */
        if (place->fp != place[-1].fp && place->fp >= place->sp && place->fp <= root)
            add_check(cached, place->fp_slot, place->fp);
    }
}

/* Queues only the innermost frames, which need less room and are often defined already. */
static uint64_t announce_innermost(struct walker *walker, uint32_t depth, bool is_native)
{
    enum { NATIVE_FRAMES_KEPT = 24 };
    uint32_t kept = !is_native ? count_to_application(walker->frames, depth, &walker->methods)
                    : depth < NATIVE_FRAMES_KEPT ? depth
                                                 : NATIVE_FRAMES_KEPT;
    if (kept < depth)
        walker->frames[kept++] = (struct frame){&marker_code[CODE_TRUNCATED], 0};
    uint64_t key = stack_key_of(walker->frames, kept);
    return stack_queue_put(&walker->sender, key, walker->frames, kept, ROOM_RESERVED)
               ? key
               : UNKNOWN_STACK;
}

/* Returns whether the result may be reused. */
static bool find_resumptions(const struct walker *walker, uint32_t depth, bool is_native,
                             struct resumptions *out)
{
    struct walked_stack stack = {walker->frames, depth, walker->sps, walker->depth};
    *out = (struct resumptions){0};
    if (!async_is_ready)
        return false;
    /* The agent's thread learns the missing roles when it defines the stack. */
    if (is_native)
        resumptions_find(&(struct heap_reader){0}, stack, out);
    else
        resumptions_find_for_sure(stack, out);
    return !is_native || !out->met_unknown_roles;
}

/* Equal frames can have different async callers, so we read those anew for every event. */
static const struct async_context *add_context(struct cached_stack *cached,
                                               struct per_thread *thread, bool is_native)
{
    cached->stack.key = cached->physical_key;
    if (!cached->resumptions.has_managed_frames)
        return NULL;
    const struct own_context *context = own_context_read(thread, &cached->resumptions, is_native);
    cached->stack.labels = context->labels;
    if (context->callers_key)
        cached->stack.key = hash_u64(cached->physical_key * 3 + context->callers_key) | 1ULL << 63;
    return &context->read;
}

static void walk(struct walker *walker, const struct unwinder *start, struct cached_stack *cached,
                 struct per_thread *thread, bool is_native)
{
    walker->depth = 0;
    uint32_t depth = walk_from(start, &walker->cache, walker->frames, note_frame, walker);
    cached->reusable = find_resumptions(walker, depth, is_native, &cached->resumptions) ||
                       async_support_has_failed();
    add_checks(cached, walker->places, walker->depth);
    /* A marker at the root has no registers of its own, so it takes those of the last frame. */
    walker->places[depth - 1] = walker->places[walker->depth - 1];
    for (uint32_t i = 0; i < depth; i++)
        cached->reusable &= walker->frames[i].code->kind > CODE_STUB;
    depth = trim_stack(walker->frames, walker->places, depth, is_native ? NULL : &walker->methods,
                       &cached->resumptions, &cached->stack);
    cached->physical_key = stack_key_of(walker->frames, depth);
    const struct async_context *context = add_context(cached, thread, is_native);
    uint32_t whole =
        context ? async_context_splice(context, &cached->resumptions, walker->frames, depth)
                : depth;
    if (stack_queue_put(&walker->sender, cached->stack.key, walker->frames, whole, ROOM_ORDINARY))
        return;
    if (whole > depth) {
        depth = cached->resumptions.frame_counts[context->resumption - 1];
        walker->frames[depth++] = (struct frame){&marker_code[CODE_TRUNCATED], 0};
    }
    cached->stack.key = announce_innermost(walker, depth, is_native);
    cached->reusable = false;
}

static __attribute__((noinline)) void fill(struct cached_stack *cached,
                                           const struct unwinder *start, struct per_thread *thread,
                                           bool is_native)
{
    cached->stack = (struct own_stack){.key = UNKNOWN_STACK};
    cached->base = start->registers[REGISTER_SP];
    cached->code_version = code_map_removals;
    cached->reusable = false;
    cached->check_count = 0;
    struct walker_slot *slot = walker_pool_hold(walkers, MAX_WALKERS, sizeof(struct walker));
    if (!slot)
        return;
    if (slot->walker)
        walk(slot->walker, start, cached, thread, is_native);
    slot->is_held = false;
}

/* The reads are safe in this order, since each match proves that the next slot's frame exists. */
__attribute__((no_sanitize_address)) static bool is_unchanged(const struct cached_stack *cached,
                                                              uintptr_t base)
{
    if (cached->base != base || !cached->reusable)
        return false;
    for (uint32_t i = 0; i < cached->check_count; i++) {
        if (*(const uintptr_t *)(base + cached->offsets[i]) != cached->values[i])
            return false;
    }
    return cached->code_version == code_map_removals;
}

static const struct own_stack *capture(struct stack_cache *cache, struct per_thread *thread,
                                       bool is_native)
{
    struct unwinder start;
    machine_read_own_registers(start.registers);
    struct cached_stack *cached = cache->kept;
    while (cached < cache->kept + CACHED_STACKS &&
           !is_unchanged(cached, start.registers[REGISTER_SP]))
        cached++;
    if (cached < cache->kept + CACHED_STACKS) {
        add_context(cached, thread, is_native);
        if (id_cache_has(&stack_nodes, cached->stack.key))
            return &cached->stack;
    } else {
        cached = &cache->kept[cache->next++ % CACHED_STACKS];
    }
    start.interrupted = start.fp_unknown = false;
    start.stack = (struct memory){0};
    start.inputs = (struct step_inputs){0};
    fill(cached, &start, thread, is_native);
    return &cached->stack;
}

const struct own_stack *own_stack_capture(struct per_thread *thread)
{
    return capture(thread_part(thread, PART_STACKS), thread, false);
}

const struct own_stack *own_stack_capture_native(struct per_thread *thread)
{
    struct stack_cache *cache = thread_part(thread, PART_NATIVE_STACKS);
    if (cache->is_in_use)
        return NULL;
    cache->is_in_use = true;
    const struct own_stack *stack = capture(cache, thread, true);
    cache->is_in_use = false;
    return stack;
}

bool own_stack_is_within(const struct own_stack *stack, struct call_site site)
{
    const struct cached_stack *cached = (const struct cached_stack *)stack;
    if (site.slot <= stack->site.slot)
        return false;
    for (uint32_t i = 0; i < cached->check_count; i++) {
        if (cached->base + cached->offsets[i] == site.slot)
            return cached->values[i] == site.address;
    }
    /* For a slot beyond the cached part of a deep stack, we read the stack itself. */
    uintptr_t word;
    return cached->check_count == MAX_CHECKS &&
           site.slot > cached->base + cached->offsets[MAX_CHECKS - 1] &&
           memory_read_word(&(struct memory){0}, site.slot, &word) && word == site.address;
}

bool own_stacks_start(void)
{
    walkers[0].walker = pages_reserve(sizeof(struct walker));
    return stack_queue_start() && walkers[0].walker;
}

void own_stacks_stop(void)
{
    walker_pool_free(walkers, MAX_WALKERS, sizeof(struct walker));
    stack_queue_stop();
}

void own_stacks_hold(struct definition_table *definitions)
{
    id_cache_hold(&stack_nodes, definitions, DEFINITION_NODE);
}

uint32_t own_stack_node(uint64_t key)
{
    uint32_t node = id_cache_get(&stack_nodes, key);
    return node || !key ? node : stacks_unknown();
}
