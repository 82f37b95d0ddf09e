#include "agent/sampling/kernel_stacks.h"

#include "agent/sampling/linux/perf_rings.h"
#include "agent/symbols/stacks.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"

enum { MOST_KEPT = 4096 };

struct kernel_stack {
    uint64_t review; /* the one before which we read it */
    uintptr_t user_pc;
    uint32_t thread_slot;
    uint32_t depth;
    uint32_t offsets[MAX_KERNEL_FRAMES]; /* the leaf first */
};

static struct {
    unsigned users;
    struct perf_rings rings;
    struct buffer stacks;
    uint64_t drained_at;
    /* A node has 32 bits for an offset, so this starts at such a boundary. */
    struct library library;
} kernel;

const char *kernel_stacks_start(void)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        /* It is no divisor of any usual tick, so it does not keep finding the tick's own work. */
        .sample_period = 937 * NS_PER_US,
        .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER,
        .sample_regs_user = UINT64_C(1) << PERF_REGISTER_PC,
        .exclude_user = true,
        .exclude_callchain_user = true,
    };
    if (perf_event_try(event) != 0)
        return "There are no kernel frames: this process may not sample the kernel. Set "
               "kernel.perf_event_paranoid to 1, or give the process CAP_PERFMON.";
    if (!kernel.users++) {
        kernel.rings = (struct perf_rings){.event = event, .ring_size = 64 << 10};
        kernel.library = (struct library){.code.kind = CODE_LIBRARY, .path = KERNEL_LIBRARY};
        perf_rings_review(&kernel.rings);
    }
    return NULL;
}

void kernel_stacks_stop(void)
{
    if (--kernel.users)
        return;
    perf_rings_close(&kernel.rings);
    buffer_free(&kernel.stacks);
}

static void take_stack(struct thread_listing thread, struct cursor c, void *unused)
{
    (void)unused;
    struct kernel_stack stack = {.review = kernel.rings.reviews, .thread_slot = thread.slot};
    struct code *code = &kernel.library.code;
    for (uint64_t count = cursor_u64(&c); count && !c.failed; count--) {
        uint64_t address = cursor_u64(&c);
        if (address >= PERF_CONTEXT_MAX || stack.depth == MAX_KERNEL_FRAMES)
            continue;
        code->start = code->start ? code->start : address >> 32 << 32;
        /* A return address may lie just past its function's end. */
        if (address - code->start <= UINT32_MAX) {
            stack.offsets[stack.depth] = (uint32_t)(address - code->start) - (stack.depth > 0);
            stack.depth++;
        }
    }
    stack.user_pc = cursor_u64(&c) == PERF_SAMPLE_REGS_ABI_NONE ? 0 : cursor_u64(&c);
    if (!c.failed && kernel.stacks.size < MOST_KEPT * sizeof(stack))
        buffer_add(&kernel.stacks, &stack, sizeof(stack));
}

static void drain(void)
{
    kernel.drained_at = now_ns();
    perf_rings_drain(&kernel.rings, take_stack, NULL);
}

void kernel_stacks_review(void)
{
    /* A sample comes after its system call has returned, which may be a while after it began. */
    enum { REVIEWS_KEPT = 3 };
    drain();
    const struct kernel_stack *stacks = (const void *)kernel.stacks.data;
    size_t old = 0;
    while (old < kernel.stacks.size / sizeof(*stacks) &&
           (stacks[old].review + REVIEWS_KEPT <= kernel.rings.reviews ||
            kernel.stacks.size / sizeof(*stacks) - old > MOST_KEPT / 2))
        old++;
    buffer_drop_front(&kernel.stacks, old * sizeof(*stacks));
    perf_rings_review(&kernel.rings);
}

/* Each stack that fits has the same chance. */
static const struct kernel_stack *choose_stack(const struct sample *sample)
{
    uintptr_t pc = sample->frames->code->start + sample->frames->offset;
    const struct kernel_stack *stacks = (const void *)kernel.stacks.data;
    const struct kernel_stack *chosen = NULL;
    for (size_t i = 0, fitting = 0; i < kernel.stacks.size / sizeof(*stacks); i++) {
        if (stacks[i].thread_slot == sample->thread_slot && stacks[i].user_pc == pc &&
            hash_u64(sample->time + i) % ++fitting == 0)
            chosen = &stacks[i];
    }
    return chosen;
}

uint32_t kernel_stacks_extend(uint32_t node, const struct sample *sample)
{
    if (kernel.drained_at < sample->time)
        drain();
    const struct kernel_stack *stack = choose_stack(sample);
    /* The library's record must not be written before we know where it starts. */
    if (!kernel.library.code.start)
        return node;
    if (!stack)
        return stacks_add_frame(node, (struct frame){&kernel.library.code, 0});
    for (uint32_t i = stack->depth; i-- > 0;)
        node = stacks_add_frame(node, (struct frame){&kernel.library.code, stack->offsets[i]});
    return node;
}
