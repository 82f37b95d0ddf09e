#include "agent/events/own_stack.h"

#include "agent/events/stack_queue.h"
#include "agent/events/trimming.h"
#include "agent/symbols/stacks.h"
#include "agent/unwind/code_map.h"
#include "shared/platform/pages.h"

/* A thread that loses the processor during a walk keeps its walker, so many may be in use. */
enum { MAX_WALKERS = 1024 };

enum { CACHED_STACKS = 4, MAX_CHECKS = 320, UNKNOWN_STACK = 1 };

struct cached_stack {
    struct own_stack stack;
    uintptr_t base;
    uint64_t code_version;
    bool reusable;
    uint32_t check_count;
    uint32_t offsets[MAX_CHECKS]; /* from `base` to the stack slots that had these values */
    uintptr_t values[MAX_CHECKS];
};

struct stack_cache {
    unsigned next;
    struct cached_stack kept[CACHED_STACKS];
};

_Static_assert(sizeof(struct stack_cache) <= THREAD_PART_SIZE, "the cache must fit their part");

struct walker {
    uint32_t depth;
    struct unwind_cache cache;
    struct method_cache methods;
    struct frame frames[MAX_WALK_FRAMES];
    struct frame_place places[MAX_WALK_FRAMES];
    struct stack_sender sender;
};

/* The first thread that holds an index allocates its walker. */
static struct walker *walkers[MAX_WALKERS];
static atomic_bool walkers_held[MAX_WALKERS];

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
static uint64_t announce_innermost(struct walker *walker, uint32_t depth)
{
    uint32_t kept = count_to_application(walker->frames, depth, &walker->methods);
    if (kept < depth)
        walker->frames[kept++] = (struct frame){&marker_code[CODE_TRUNCATED], 0};
    uint64_t key = stack_queue_put(&walker->sender, walker->frames, kept, ROOM_RESERVED);
    return key ? key : UNKNOWN_STACK;
}

static void walk(struct walker *walker, const struct unwinder *start, struct cached_stack *cached)
{
    walker->depth = 0;
    cached->reusable = true;
    uint32_t depth = walk_from(start, &walker->cache, walker->frames, note_frame, walker);
    add_checks(cached, walker->places, walker->depth);
    /* A marker at the root has no registers of its own, so it takes those of the last frame. */
    walker->places[depth - 1] = walker->places[walker->depth - 1];
    for (uint32_t i = 0; i < depth; i++)
        cached->reusable &= walker->frames[i].code->kind > CODE_STUB;
    depth = trim_stack(walker->frames, walker->places, depth, &walker->methods, &cached->stack);
    cached->stack.key = stack_queue_put(&walker->sender, walker->frames, depth, ROOM_ORDINARY);
    if (!cached->stack.key) {
        cached->stack.key = announce_innermost(walker, depth);
        cached->reusable = false;
    }
}

static __attribute__((noinline)) void fill(struct cached_stack *cached,
                                           const struct unwinder *start)
{
    cached->stack = (struct own_stack){.key = UNKNOWN_STACK};
    cached->base = start->registers[REGISTER_SP];
    cached->code_version = code_map_removals;
    cached->reusable = false;
    cached->check_count = 0;
    for (size_t i = 0; i < MAX_WALKERS; i++) {
        if (!walkers_held[i] && !atomic_exchange(&walkers_held[i], true)) {
            if (!walkers[i])
                walkers[i] = pages_reserve(sizeof(struct walker));
            if (walkers[i])
                walk(walkers[i], start, cached);
            walkers_held[i] = false;
            return;
        }
    }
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
    return cached->code_version == code_map_removals &&
           id_cache_has(&stack_nodes, cached->stack.key);
}

const struct own_stack *own_stack_capture(struct per_thread *thread)
{
    struct stack_cache *cache = thread_part(thread, PART_STACKS);
    struct unwinder start;
    machine_read_own_registers(start.registers);
    for (struct cached_stack *cached = cache->kept; cached < cache->kept + CACHED_STACKS;
         cached++) {
        if (is_unchanged(cached, start.registers[REGISTER_SP]))
            return &cached->stack;
    }
    struct cached_stack *cached = &cache->kept[cache->next++ % CACHED_STACKS];
    start.interrupted = start.fp_unknown = false;
    start.stack = (struct memory){0};
    start.inputs = (struct step_inputs){0};
    fill(cached, &start);
    return &cached->stack;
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
    walkers[0] = pages_reserve(sizeof(struct walker));
    return stack_queue_start() && walkers[0];
}

void own_stacks_stop(void)
{
    for (size_t i = 0; i < MAX_WALKERS; i++) {
        pages_release(walkers[i], sizeof(struct walker));
        walkers[i] = NULL;
    }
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
