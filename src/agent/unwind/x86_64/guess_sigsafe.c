#include "agent/unwind/guess.h"

enum {
    /* The runtime's interface resolve stubs push the most. */
    MAX_STUB_PUSHES = 4,
    MAX_FRAME_SIZE = 1 << 20,
    LONGEST_CALL = 7,
};

/* The size of the instruction FF /2 at `code`, or zero if it is another. */
static unsigned indirect_call_size(const uint8_t *code, unsigned available)
{
    unsigned mode = code[1] >> 6;
    unsigned base = code[1] & 7;
    if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    unsigned size = 2;
    if (base == 4 && available > 2)
        base = code[size++] & 7;
    return size + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static bool follows_call(uintptr_t address)
{
    struct memory memory = {0};
    uint8_t before[LONGEST_CALL];
    if (!memory_read(&memory, address - LONGEST_CALL, before, sizeof(before)))
        return false;
    for (unsigned size = 2; size <= LONGEST_CALL; size++) {
        if (indirect_call_size(before + LONGEST_CALL - size, size) == size)
            return true;
    }
    return before[LONGEST_CALL - 5] == 0xe8;
}

static void return_through(struct unwinder *unwinder, uintptr_t slot, uintptr_t address)
{
    unwinder->registers[REGISTER_PC] = address;
    unwinder->registers[REGISTER_SP] = slot + sizeof(uintptr_t);
    unwinder->interrupted = false;
}

bool guess_from_stack_top(struct unwinder *unwinder, is_code_function *is_code)
{
    for (uintptr_t pushes = 0; pushes <= MAX_STUB_PUSHES; pushes++) {
        uintptr_t slot = unwinder->registers[REGISTER_SP] + pushes * sizeof(uintptr_t);
        uintptr_t word;
        if (!memory_read_word(&unwinder->stack, slot, &word))
            return false;
        if (is_code(word) && follows_call(word)) {
            return_through(unwinder, slot, word);
            return true;
        }
    }
    return false;
}

bool guess_from_frame_pointer(struct unwinder *unwinder)
{
    uintptr_t frame = unwinder->registers[REGISTER_FP];
    uintptr_t saved[2];
    if (frame - unwinder->registers[REGISTER_SP] > MAX_FRAME_SIZE ||
        !memory_read(&unwinder->stack, frame, saved, sizeof(saved)) || !follows_call(saved[1]))
        return false;
    unwinder->registers[REGISTER_FP] = saved[0];
    return_through(unwinder, frame + sizeof(uintptr_t), saved[1]);
    return true;
}
