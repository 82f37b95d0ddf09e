#include "agent/events/own_stack.h"

#include "agent/events/stack_queue.h"
#include "agent/events/trimming.h"
#include "agent/symbols/stacks.h"
#include "agent/unwind/code_map.h"
#include "shared/platform/pages.h"

/* A thread that loses the processor during a walk keeps its walker, so many may be in use. */
enum { MAX_WALKERS = 1024 };

enum { MEMOS = 4, MAX_CHECKS = 320, UNKNOWN_STACK = 1 };

struct memo {
    struct own_stack stack;
    uintptr_t base;
    uint64_t code_version;
    bool reusable;
    uint32_t check_count;
    uint32_t offsets[MAX_CHECKS]; /* from the base, to words that had these values */
    uintptr_t values[MAX_CHECKS];
};

struct memos {
    unsigned next;
    struct memo kept[MEMOS];
};

_Static_assert(sizeof(struct memos) <= THREAD_PART_SIZE, "the memos must fit their part");

struct walker {
    uint32_t depth;
    struct unwind_cache cache;
    struct method_cache methods;
    struct frame frames[MAX_WALK_FRAMES];
    struct frame_place places[MAX_WALK_FRAMES];
    struct stack_sender sender;
};

/* Each is made by the first thread that holds its place. */
static struct walker *walkers[MAX_WALKERS];
static atomic_bool walkers_held[MAX_WALKERS];

static void add_check(struct memo *memo, uintptr_t slot, uintptr_t value)
{
    if (memo->check_count == MAX_CHECKS || slot - memo->base > UINT32_MAX) {
        memo->reusable = false;
        return;
    }
    memo->offsets[memo->check_count] = (uint32_t)(slot - memo->base);
    memo->values[memo->check_count++] = value;
}

static void note_frame(struct unwinder *unwinder, void *context)
{
    struct walker *walker = context;
    const uintptr_t *registers = unwinder->registers;
    walker->places[walker->depth++] =
        (struct frame_place){registers[REGISTER_PC], registers[REGISTER_SP], registers[REGISTER_FP],
                             unwinder->trail.fp_slot};
}

static void add_checks(struct memo *memo, const struct frame_place *places, uint32_t depth)
{
    uintptr_t root = places[depth - 1].sp;
    for (const struct frame_place *place = places + 1; place < places + depth; place++) {
        add_check(memo, place->sp - sizeof(uintptr_t), place->pc);
        /* A frame of variable size ends where fp says. If that is off the stack, it is mere data.
         */
        if (place->fp != place[-1].fp && place->fp >= place->sp && place->fp <= root)
            add_check(memo, place->fp_slot, place->fp);
    }
}

/* Short stacks are mostly known already, so they fit where whole ones no longer do. */
static uint64_t announce_innermost(struct walker *walker, uint32_t depth)
{
    uint32_t kept = count_to_application(walker->frames, depth, &walker->methods);
    if (kept < depth)
        walker->frames[kept++] = (struct frame){&marker_code[CODE_TRUNCATED], 0};
    uint64_t key = stack_queue_put(&walker->sender, walker->frames, kept, ROOM_RESERVED);
    return key ? key : UNKNOWN_STACK;
}

static void walk(struct walker *walker, const struct unwinder *start, struct memo *memo)
{
    walker->depth = 0;
    memo->reusable = true;
    uint32_t depth = walk_from(start, &walker->cache, walker->frames, note_frame, walker);
    add_checks(memo, walker->places, walker->depth);
    /* A marker at the root has no place of its own. */
    walker->places[depth - 1] = walker->places[walker->depth - 1];
    for (uint32_t i = 0; i < depth; i++)
        memo->reusable &= walker->frames[i].code->kind > CODE_STUB;
    depth = trim_stack(walker->frames, walker->places, depth, &walker->methods, &memo->stack);
    memo->stack.key = stack_queue_put(&walker->sender, walker->frames, depth, ROOM_ORDINARY);
    if (!memo->stack.key) {
        memo->stack.key = announce_innermost(walker, depth);
        memo->reusable = false;
    }
}

static __attribute__((noinline)) void fill(struct memo *memo, const struct unwinder *start)
{
    memo->stack = (struct own_stack){.key = UNKNOWN_STACK};
    memo->base = start->registers[REGISTER_SP];
    memo->code_version = code_map_removals;
    memo->reusable = false;
    memo->check_count = 0;
    for (size_t i = 0; i < MAX_WALKERS; i++) {
        if (!walkers_held[i] && !atomic_exchange(&walkers_held[i], true)) {
            if (!walkers[i])
                walkers[i] = pages_reserve(sizeof(struct walker));
            if (walkers[i])
                walk(walkers[i], start, memo);
            walkers_held[i] = false;
            return;
        }
    }
}

/* Each word that matches proves that the frame which holds the next one is there. */
__attribute__((no_sanitize_address)) static bool still_holds(const struct memo *memo,
                                                             uintptr_t base)
{
    if (memo->base != base || !memo->reusable)
        return false;
    for (uint32_t i = 0; i < memo->check_count; i++) {
        if (*(const uintptr_t *)(base + memo->offsets[i]) != memo->values[i])
            return false;
    }
    return memo->code_version == code_map_removals && known_has(&known_stacks, memo->stack.key);
}

const struct own_stack *own_stack_capture(struct per_thread *thread)
{
    struct memos *memos = thread_part(thread, PART_STACKS);
    struct unwinder start;
    machine_read_own_registers(start.registers);
    for (struct memo *memo = memos->kept; memo < memos->kept + MEMOS; memo++) {
        if (still_holds(memo, start.registers[REGISTER_SP]))
            return &memo->stack;
    }
    struct memo *memo = &memos->kept[memos->next++ % MEMOS];
    start.interrupted = start.fp_unknown = false;
    start.stack = (struct memory){0};
    start.trail = (struct trail){0};
    fill(memo, &start);
    return &memo->stack;
}

bool own_stack_is_within(const struct own_stack *stack, struct call_site site)
{
    const struct memo *memo = (const struct memo *)stack;
    if (site.slot <= stack->site.slot)
        return false;
    for (uint32_t i = 0; i < memo->check_count; i++) {
        if (memo->base + memo->offsets[i] == site.slot)
            return memo->values[i] == site.address;
    }
    /* Beyond what was remembered of a deep stack, the word itself has to serve. */
    uintptr_t word;
    return memo->check_count == MAX_CHECKS &&
           site.slot > memo->base + memo->offsets[MAX_CHECKS - 1] &&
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
    known_hold(&known_stacks, definitions, DEFINITION_NODE);
}

uint32_t own_stack_node(uint64_t key)
{
    uint32_t node = known_get(&known_stacks, key);
    return node || !key ? node : stacks_unknown();
}
