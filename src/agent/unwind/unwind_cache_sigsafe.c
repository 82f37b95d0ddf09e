#include "agent/unwind/unwind_cache.h"

#include "agent/unwind/code_map.h"
#include "shared/base/idmap.h"

/* An address is undone in one way if it follows a call, and in another if a signal struck there. */
static uintptr_t key_of(const struct unwinder *unwinder)
{
    return unwinder->registers[REGISTER_PC] ^ (uintptr_t)unwinder->interrupted << 63;
}

struct origin origin_of(const struct unwinder *unwinder)
{
    return (struct origin){key_of(unwinder), unwinder->registers[REGISTER_SP],
                           unwinder->registers[REGISTER_FP], unwinder->fp_unknown};
}

static void forget_all(struct shortcuts *shortcuts)
{
    if (shortcuts->count)
        memset(shortcuts->index, 0, sizeof(shortcuts->index));
    shortcuts->count = 0;
}

void shortcuts_forget_removed_code(struct shortcuts *shortcuts)
{
    uint64_t removals = code_map_removals;
    if (shortcuts->removals != removals)
        forget_all(shortcuts);
    shortcuts->removals = removals;
}

/* The key's place in the index, which holds zero if it is absent. */
static uint16_t *place_of(struct shortcuts *shortcuts, uintptr_t key)
{
    for (uint64_t i = hash_u64(key);; i++) {
        uint16_t *place = &shortcuts->index[i % COUNT_OF(shortcuts->index)];
        if (!*place || shortcuts->learned[*place - 1].key == key)
            return place;
    }
}

const struct shortcut *shortcuts_find(struct shortcuts *shortcuts, const struct unwinder *unwinder)
{
    uint16_t position = *place_of(shortcuts, key_of(unwinder));
    const struct shortcut *found = position ? &shortcuts->learned[position - 1] : NULL;
    return found && !(found->from_fp && unwinder->fp_unknown) ? found : NULL;
}

enum step shortcut_take(const struct shortcut *shortcut, struct unwinder *unwinder)
{
    uintptr_t *registers = unwinder->registers;
    uintptr_t sp = registers[shortcut->from_fp ? REGISTER_FP : REGISTER_SP] + shortcut->size;
    uintptr_t fp_slot = shortcut->fp_depth ? sp - shortcut->fp_depth : 0;
    unwinder->trail = (struct trail){.fp_slot = fp_slot};
    if (!shortcut->pc_depth)
        return STEP_ROOT;
    if (fp_slot && !memory_read_word(&unwinder->stack, fp_slot, &registers[REGISTER_FP]))
        return STEP_FAILED;
    registers[REGISTER_SP] = sp;
    unwinder->fp_unknown &= !shortcut->fp_depth;
    unwinder->interrupted = false;
    return memory_read_word(&unwinder->stack, sp - shortcut->pc_depth, &registers[REGISTER_PC])
               ? STEP_CALLER
               : STEP_FAILED;
}

/* False if the step cannot be put as a shortcut. */
static bool measure(struct shortcut *shortcut, struct origin origin,
                    const struct unwinder *unwinder)
{
    const struct trail *trail = &unwinder->trail;
    if (trail->is_irregular || (trail->from_fp && origin.fp_unknown))
        return false;
    if (!trail->pc_slot)
        return true;
    uintptr_t sp = unwinder->registers[REGISTER_SP];
    uintptr_t size = sp - (trail->from_fp ? origin.fp : origin.sp);
    uintptr_t pc_depth = sp - trail->pc_slot;
    uintptr_t fp_depth = sp - trail->fp_slot;
    shortcut->size = (uint32_t)size;
    shortcut->pc_depth = (uint16_t)pc_depth;
    shortcut->fp_depth = trail->fp_slot ? (uint16_t)fp_depth : 0;
    shortcut->from_fp = trail->from_fp;
    return size <= UINT32_MAX && pc_depth - 1 < UINT16_MAX &&
           (!trail->fp_slot || fp_depth - 1 < UINT16_MAX);
}

void shortcuts_learn(struct shortcuts *shortcuts, struct origin origin,
                     const struct unwinder *unwinder, struct frame frame, bool may_unload)
{
    struct shortcut shortcut = {origin.key, frame.code, (uint32_t)frame.offset,
                                .may_unload = may_unload};
    if (frame.offset > UINT32_MAX || !measure(&shortcut, origin, unwinder))
        return;
    if (shortcuts->count == MAX_SHORTCUTS)
        forget_all(shortcuts);
    uint16_t *place = place_of(shortcuts, origin.key);
    if (!*place)
        *place = (uint16_t)++shortcuts->count;
    shortcuts->learned[*place - 1] = shortcut;
}
