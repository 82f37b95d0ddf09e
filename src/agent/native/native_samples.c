#include "agent/native/native_samples.h"

#include "agent/core/callback_guard.h"
#include "agent/events/event_aggregate.h"
#include "agent/events/own_stack.h"
#include "agent/events/symbols.h"
#include "agent/native/live_blocks.h"
#include "shared/base/clock.h"
#include "shared/format/collector_descriptor.h"

enum { LONGEST_NAME = 32 };

atomic_bool native_sampling_is_on;
struct random_lane random_lanes[1 << RANDOM_LANE_BITS];

static struct span_budget spans;

/* Counts the allocation with this weight. Returns false if the thread cannot be walked now. */
static bool describe(struct native_birth *birth, size_t size, uint64_t weight,
                     const WCHAR *function)
{
    struct per_thread *thread = per_thread_get();
    const struct own_stack *stack = thread ? own_stack_capture_native(thread) : NULL;
    if (!stack)
        return false;
    *birth = (struct native_birth){
        .stack = stack->key,
        .function = symbol_of_text(SYMBOL_TEXT, text_until_nul(function, LONGEST_NAME)),
        .route = stack->labels.route,
        .time = now_ns(),
        .size = size,
        .thread = thread->tid};
    aggregate_add(&(struct event_aggregate){
        .key = {.kind = AGGREGATE_NATIVE_ALLOCATION,
                .thread = thread->tid,
                .detail = weight > size ? (uint32_t)size : 0,
                .stack = stack->key,
                .subject = birth->function,
                .labels = event_labels_within(&spans, stack->labels, birth->time)},
        .time = birth->time,
        .count = 1,
        .amount = weight});
    return true;
}

static void add_block(uintptr_t address, size_t size, const WCHAR *function)
{
    struct native_birth birth;
    if (describe(&birth, size, native_block_weight(size), function) &&
        !block_table_add(address, &birth))
        event_queue_lost++;
}

void native_sample_block(uintptr_t address, size_t size, const WCHAR *function)
{
    IN_SESSION_IF(address && native_sampling_is_on, add_block(address, size, function));
}

void native_forget_block(uintptr_t address)
{
    IN_SESSION_IF(native_sampling_is_on, block_table_remove(address));
}

static void add_mapping(uintptr_t start, size_t size)
{
    struct new_mapping mapping = {.start = start};
    if (describe(&mapping.birth, size, size, u"mmap"))
        event_queue_put(live_blocks_take_mapping, &mapping, sizeof(mapping));
}

void native_mapped(uintptr_t start, size_t size)
{
    IN_SESSION_IF(native_sampling_is_on, add_mapping(start, size));
}

void native_remapped(uintptr_t old, size_t old_size, uintptr_t start, size_t size)
{
    struct moved_mapping move = {old, old_size, start, size};
    IN_SESSION_IF(native_sampling_is_on,
                  event_queue_put(live_blocks_take_move, &move, sizeof(move)));
}
