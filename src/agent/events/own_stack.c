#include "agent/events/own_stack.h"

#include "agent/code_map.h"
#include "agent/events/journal.h"
#include "agent/events/known.h"
#include "agent/events/trimming.h"
#include "agent/pages.h"
#include "agent/stacks.h"
#include "base/clock.h"

enum { WALKERS = 32, MEMOS = 4, MAX_CHECKS = 320, UNKNOWN_STACK = 1 };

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
    struct shortcuts shortcuts;
    struct method_cache methods;
    struct frame frames[MAX_WALK_FRAMES];
    struct frame_place places[MAX_WALK_FRAMES];
};

struct queued_stack {
    uint64_t key;
    uint64_t time;
    uint32_t depth;
    struct frame frames[];
};

static struct walker *walkers;
static atomic_bool walkers_held[WALKERS];
static struct known known;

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

static void define_stack(const void *content)
{
    const struct queued_stack *queued = content;
    known_put(&known, queued->key, stacks_intern(queued->frames, queued->depth, queued->time));
}

static uint64_t key_of(const struct frame *frames, uint32_t depth)
{
    uint64_t key = 0;
    for (uint32_t i = 0; i < depth; i++) {
        /* Other code may come to lie where unloaded code did, and its entry too. */
        const struct code *code = frames[i].code;
        uint64_t load_time = code_is_managed(code) ? ((struct managed_code *)code)->load_time : 0;
        key = hash_u64(key ^ ((uintptr_t)code + load_time * 3 + (frames[i].offset << 32)));
        key += frames[i].offset >> 32;
    }
    return key | 1ULL << 63;
}

static uint64_t announce(const struct frame *frames, uint32_t depth)
{
    uint64_t key = key_of(frames, depth);
    if (known_has(&known, key))
        return key;
    size_t size = depth * sizeof(*frames);
    struct queued_stack *queued =
        journal_reserve(define_stack, sizeof(*queued) + size, JOURNAL_SIZE / 4);
    if (!queued)
        return UNKNOWN_STACK;
    *queued = (struct queued_stack){key, now_ns(), depth};
    memcpy(queued->frames, frames, size);
    journal_commit(queued);
    known_announce(&known, key);
    return key;
}

static void walk(struct walker *walker, const struct unwinder *start, struct memo *memo)
{
    walker->depth = 0;
    memo->reusable = true;
    uint32_t depth = walk_from(start, &walker->shortcuts, walker->frames, note_frame, walker);
    add_checks(memo, walker->places, walker->depth);
    /* A marker at the root has no place of its own. */
    walker->places[depth - 1] = walker->places[walker->depth - 1];
    for (uint32_t i = 0; i < depth; i++)
        memo->reusable &= walker->frames[i].code->kind > CODE_STUB;
    depth = trim_stack(walker->frames, walker->places, depth, &walker->methods, &memo->stack);
    memo->stack.key = announce(walker->frames, depth);
}

static __attribute__((noinline)) void fill(struct memo *memo, const struct unwinder *start)
{
    memo->stack = (struct own_stack){.key = UNKNOWN_STACK};
    memo->base = start->registers[REGISTER_SP];
    memo->code_version = code_map_removals;
    memo->reusable = false;
    memo->check_count = 0;
    for (size_t i = 0; i < WALKERS; i++) {
        if (!atomic_exchange(&walkers_held[i], true)) {
            walk(&walkers[i], start, memo);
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
    return memo->code_version == code_map_removals && known_has(&known, memo->stack.key);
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
    walkers = pages_reserve(WALKERS * sizeof(*walkers));
    return known_start(&known) && walkers;
}

void own_stacks_stop(void)
{
    pages_release(walkers, WALKERS * sizeof(*walkers));
    walkers = NULL;
    known_stop(&known);
}

void own_stacks_hold(struct glossary *glossary)
{
    known_hold(&known, glossary, TERM_NODE);
}

uint32_t own_stack_node(uint64_t key)
{
    uint32_t node = known_get(&known, key);
    return node || !key ? node : stacks_unknown();
}
