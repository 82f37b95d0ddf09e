#include "agent/unwind/unwind_cache.h"

#include "agent/unwind/code_map.h"
#include "shared/base/idmap.h"

/*
 * The key includes `interrupted`, since a return address unwinds differently from the same address
 * where a signal arrived.
 */
static uintptr_t key_of(const struct unwinder *unwinder)
{
    return unwinder->registers[REGISTER_PC] ^ (uintptr_t)unwinder->interrupted << 63;
}

struct step_start step_start_of(const struct unwinder *unwinder)
{
    return (struct step_start){key_of(unwinder), unwinder->registers[REGISTER_SP],
                               unwinder->registers[REGISTER_FP], unwinder->fp_unknown};
}

static void forget_all(struct unwind_cache *cache)
{
    if (cache->count)
        memset(cache->index, 0, sizeof(cache->index));
    cache->count = 0;
}

void unwind_cache_forget_removed_code(struct unwind_cache *cache)
{
    uint64_t removals = code_map_removals;
    if (cache->removals != removals)
        forget_all(cache);
    cache->removals = removals;
}

/* Returns the key's slot in the index. The slot holds zero if the key is absent. */
static uint16_t *place_of(struct unwind_cache *cache, uintptr_t key)
{
    for (uint64_t i = hash_u64(key);; i++) {
        uint16_t *place = &cache->index[i % COUNT_OF(cache->index)];
        if (!*place || cache->steps[*place - 1].key == key)
            return place;
    }
}

const struct cached_step *unwind_cache_find(struct unwind_cache *cache,
                                            const struct unwinder *unwinder)
{
    uint16_t position = *place_of(cache, key_of(unwinder));
    const struct cached_step *found = position ? &cache->steps[position - 1] : NULL;
    return found && !(found->from_fp && unwinder->fp_unknown) ? found : NULL;
}

enum step cached_step_take(const struct cached_step *step, struct unwinder *unwinder)
{
    uintptr_t *registers = unwinder->registers;
    uintptr_t sp = registers[step->from_fp ? REGISTER_FP : REGISTER_SP] + step->size;
    uintptr_t fp_slot = step->fp_depth ? sp - step->fp_depth : 0;
    unwinder->inputs = (struct step_inputs){.fp_slot = fp_slot};
    if (!step->pc_depth)
        return STEP_ROOT;
    if (fp_slot && !memory_read_word(&unwinder->stack, fp_slot, &registers[REGISTER_FP]))
        return STEP_FAILED;
    registers[REGISTER_SP] = sp;
    unwinder->fp_unknown &= !step->fp_depth;
    unwinder->interrupted = false;
    return memory_read_word(&unwinder->stack, sp - step->pc_depth, &registers[REGISTER_PC])
               ? STEP_CALLER
               : STEP_FAILED;
}

/* Returns false if struct cached_step cannot express the step. */
static bool measure(struct cached_step *step, struct step_start start,
                    const struct unwinder *unwinder)
{
    const struct step_inputs *inputs = &unwinder->inputs;
    if (inputs->is_irregular || (inputs->from_fp && start.fp_unknown))
        return false;
    if (!inputs->pc_slot)
        return true;
    uintptr_t sp = unwinder->registers[REGISTER_SP];
    uintptr_t size = sp - (inputs->from_fp ? start.fp : start.sp);
    uintptr_t pc_depth = sp - inputs->pc_slot;
    uintptr_t fp_depth = sp - inputs->fp_slot;
    step->size = (uint32_t)size;
    step->pc_depth = (uint16_t)pc_depth;
    step->fp_depth = inputs->fp_slot ? (uint16_t)fp_depth : 0;
    step->from_fp = inputs->from_fp;
    return size <= UINT32_MAX && pc_depth - 1 < UINT16_MAX &&
           (!inputs->fp_slot || fp_depth - 1 < UINT16_MAX);
}

void unwind_cache_add(struct unwind_cache *cache, struct step_start start,
                      const struct unwinder *unwinder, struct frame frame, bool may_unload)
{
    struct cached_step step = {start.key, frame.code, (uint32_t)frame.offset,
                               .may_unload = may_unload};
    if (frame.offset > UINT32_MAX || !measure(&step, start, unwinder))
        return;
    if (cache->count == MAX_CACHED_STEPS)
        forget_all(cache);
    uint16_t *place = place_of(cache, start.key);
    if (!*place)
        *place = (uint16_t)++cache->count;
    cache->steps[*place - 1] = step;
}
