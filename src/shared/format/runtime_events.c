#include "shared/format/runtime_events.h"

#include "shared/format/runtime_facts.h"

void collection_read_start(struct recorded_collection *collection, struct cursor payload)
{
    struct event_value values[4];
    event_read(EVENT_GC_START, "Count Depth Reason Type", &payload, sizeof(void *), values);
    collection->number = (uint32_t)values[0].number;
    collection->generation = (uint32_t)values[1].number;
    collection->reason = (uint32_t)values[2].number;
    collection->kind = (uint32_t)values[3].number;
}

void collection_read_sizes(struct recorded_collection *collection, struct cursor payload)
{
    struct event_value values[2 * GC_GENERATIONS];
    event_read(EVENT_GC_HEAP_STATS,
               "GenerationSize0 TotalPromotedSize0 GenerationSize1 TotalPromotedSize1 "
               "GenerationSize2 TotalPromotedSize2 GenerationSize3 TotalPromotedSize3 "
               "GenerationSize4 TotalPromotedSize4",
               &payload, sizeof(void *), values);
    collection->promoted = 0;
    for (size_t generation = 0; generation < GC_GENERATIONS; generation++) {
        collection->sizes[generation] = values[2 * generation].number;
        collection->promoted += values[2 * generation + 1].number;
    }
}

bool allocation_read(struct allocation_sample *sample, uint32_t id, struct cursor payload,
                     uint8_t pointer_size)
{
    bool is_tick = id == EVENT_ALLOCATION_TICK;
    struct event_value values[5];
    event_read(id,
               is_tick ? "AllocationKind AllocationAmount64 TypeID Address ObjectSize"
                       : "AllocationKind TypeID Address ObjectSize",
               &payload, pointer_size, values);
    const struct event_value *object = &values[is_tick ? 2 : 1];
    uint64_t size = object[2].number;
    *sample = (struct allocation_sample){
        .kind =
            values[0].number == LARGE_OBJECTS ? AGGREGATE_LARGE_ALLOCATION : AGGREGATE_ALLOCATION,
        .is_old = values[0].number != SMALL_OBJECTS,
        .type = object[0].number,
        .address = object[1].number,
        .size = size,
        /* A tick comes with the bytes allocated since the previous one. */
        .bytes = is_tick ? values[1].number : bytes_behind_sample(size),
        .detail = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX,
    };
    return is_tick || size;
}

void load_steps_begin(struct load_steps *steps, enum aggregate_kind kind, uint64_t id,
                      uint64_t time)
{
    /* A step that fails reports no end, so on a full stack the oldest steps are the dead ones. */
    if (steps->count == MAX_LOAD_STEPS) {
        steps->count /= 2;
        memcpy(steps->open, steps->open + steps->count, steps->count * sizeof(*steps->open));
    }
    steps->open[steps->count++] = (struct load_step){.kind = kind, .id = id, .start = time};
}

struct load_step *load_steps_find(struct load_steps *steps, enum aggregate_kind kind, uint64_t id)
{
    for (size_t i = steps->count; i-- > 0;) {
        if (steps->open[i].kind == kind && (!id || steps->open[i].id == id))
            return &steps->open[i];
    }
    return NULL;
}

struct load_times load_steps_end(struct load_steps *steps, struct load_step *step, uint64_t time)
{
    uint64_t elapsed = time - step->start;
    bool is_compilation = step->kind == AGGREGATE_COMPILE;
    uint64_t loading = is_compilation ? step->nested - step->nested_compiling : 0;
    steps->count = (size_t)(step - steps->open);
    if (steps->count) {
        step[-1].nested += elapsed;
        step[-1].nested_compiling += is_compilation ? elapsed : step->nested_compiling;
    }
    return (struct load_times){elapsed - step->nested + loading, loading};
}
