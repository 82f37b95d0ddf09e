#include "agent/sampling/counted_events.h"

#include "agent/sampling/linux/perf_rings.h"
#include "agent/symbols/stacks.h"
#include "agent/unwind/code_map.h"
#include "agent/unwind/libraries.h"
#include "agent/unwind/walk.h"
#include "shared/base/clock.h"
#include "shared/platform/pages.h"

enum { STACK_COPY_SIZE = 8 << 10, RING_SIZE = 256 << 10 };

/* Each period gives a busy thread some hundred samples a second. A prime avoids lockstep. */
static const struct {
    uint32_t type;
    uint32_t config;
    uint32_t period;
} kinds[COUNTED_EVENTS_END] = {
    [EVENT_CYCLES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 20000003},
    [EVENT_INSTRUCTIONS] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 30000001},
    [EVENT_CACHE_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 100003},
    [EVENT_BRANCH_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 200003},
    [EVENT_PAGE_FAULTS] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 251},
};

struct counted_events {
    struct perf_rings rings;
    void (*visit)(struct counted_sample, void *context);
    void *context;
    struct frame frames[MAX_WALK_FRAMES];
};

/* The walker's callbacks take no argument, and only the agent's thread walks copies. */
static struct copy_walk {
    struct unwinder start;
    struct span copy;
    bool went_past_copy;
    struct frame *frames;
    uint32_t depth;
} walk;

const char *counted_events_open(enum counted_event event, struct counted_events **out)
{
    struct perf_event_attr wanted = {
        .type = kinds[event].type,
        .config = kinds[event].config,
        .sample_period = kinds[event].period,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = 1 << PERF_REGISTER_FP | 1 << PERF_REGISTER_SP | 1 << PERF_REGISTER_PC,
        .sample_stack_user = STACK_COPY_SIZE,
        .exclude_kernel = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    int error = perf_event_try(wanted);
    if (error == -ENOENT || error == -EOPNOTSUPP || error == -ENODEV)
        return "The perf event is not recorded: this machine cannot count it. Most virtual "
               "machines hide the processor's counters, and have only page-faults.";
    if (error)
        return "The perf event is not recorded: this process may not open one. " PERF_EVENTS_REMEDY;
    *out = pages_reserve(sizeof(**out));
    if (!*out)
        return "The perf event is not recorded: the process is out of memory.";
    (*out)->rings = (struct perf_rings){.event = wanted, .ring_size = RING_SIZE};
    perf_rings_review(&(*out)->rings);
    return NULL;
}

void counted_events_close(struct counted_events *events)
{
    if (events)
        perf_rings_close(&events->rings);
    pages_release(events, sizeof(*events));
}

static bool read_copy(uintptr_t address, void *out, size_t size)
{
    uintptr_t sp = walk.start.registers[REGISTER_SP];
    struct span part = span_slice(walk.copy, address - sp, size);
    walk.went_past_copy = !part.data && address >= sp;
    if (part.data)
        memcpy(out, part.data, size);
    return part.data;
}

static void walk_copy(void)
{
    walk.depth = walk_from(&walk.start, NULL, walk.frames, NULL, NULL);
}

/* Code that was loaded after the sample has taken the place of what ran then. */
static void cut_at_newer_code(uint64_t time)
{
    for (uint32_t i = 0; i < walk.depth; i++) {
        const struct managed_code *code = (const struct managed_code *)walk.frames[i].code;
        if ((code->code.kind == CODE_JIT || code->code.kind == CODE_DYNAMIC) &&
            code->load_time > time) {
            walk.frames[i] = (struct frame){&marker_code[CODE_UNKNOWN], 0};
            walk.depth = i + 1;
        }
    }
}

static void take_sample(struct thread_listing thread, struct cursor c, void *context)
{
    struct counted_events *events = context;
    walk = (struct copy_walk){.start = {.interrupted = true, .stack.read_foreign = read_copy},
                              .frames = events->frames};
    uint64_t time = cursor_u64(&c);
    if (cursor_u64(&c) == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    walk.start.registers[REGISTER_FP] = cursor_u64(&c);
    walk.start.registers[REGISTER_SP] = cursor_u64(&c);
    walk.start.registers[REGISTER_PC] = cursor_u64(&c);
    struct span room = cursor_bytes(&c, cursor_u64(&c));
    walk.copy = span_slice(room, 0, room.size ? cursor_u64(&c) : 0);
    libraries_hold_during(walk_copy);
    struct frame *root = &walk.frames[walk.depth - 1];
    if (walk.went_past_copy && root->code->kind == CODE_UNKNOWN)
        *root = (struct frame){&marker_code[CODE_TRUNCATED], 0};
    cut_at_newer_code(time);
    events->visit((struct counted_sample){time, events->rings.event.sample_period,
                                          threads_define_tid(thread.tid),
                                          stacks_intern(walk.frames, walk.depth, time)},
                  events->context);
}

struct counted_losses counted_events_drain(struct counted_events *events,
                                           void (*visit)(struct counted_sample, void *context),
                                           void *context)
{
    struct perf_rings *rings = &events->rings;
    events->visit = visit;
    events->context = context;
    perf_rings_drain(rings, take_sample, events);
    perf_rings_review(rings);
    struct counted_losses losses = {rings->lost_samples,
                                    rings->missed_time > rings->covered_time / 20 + NS_PER_S / 10};
    rings->lost_samples = 0;
    return losses;
}
