#include "agent/unwind/guess.h"

#include "agent/unwind/code_map.h"
#include "agent/unwind/libraries.h"

enum {
    /* The runtime's interface resolve stubs push the most. */
    MAX_STUB_PUSHES = 4,
    MAX_FRAME_SIZE = 1 << 20,
    MAX_FRAME_SEARCH = 64 << 10,
    MAX_PROLOGUE_SIZE = 96,
    LONGEST_CALL = 7,
};

/* Returns the size of the indirect call (FF /2) at `code`, or zero for any other instruction. */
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

static bool is_return_address(uintptr_t word)
{
    return (code_map_find(word) || libraries_find(word)) && follows_call(word);
}

static void return_through(struct unwinder *unwinder, uintptr_t slot, uintptr_t address)
{
    unwinder->registers[REGISTER_PC] = address;
    unwinder->registers[REGISTER_SP] = slot + sizeof(uintptr_t);
    unwinder->interrupted = false;
}

bool guess_from_stack_top(struct unwinder *unwinder)
{
    for (uintptr_t pushes = 0; pushes <= MAX_STUB_PUSHES; pushes++) {
        uintptr_t slot = unwinder->registers[REGISTER_SP] + pushes * sizeof(uintptr_t);
        uintptr_t word;
        if (!memory_read_word(&unwinder->stack, slot, &word))
            return false;
        if (is_return_address(word)) {
            return_through(unwinder, slot, word);
            return true;
        }
    }
    return false;
}

bool guess_from_frame_pointer(struct unwinder *unwinder)
{
    if (unwinder->fp_unknown && !guess_frame_pointer(unwinder, 0))
        return false;
    uintptr_t frame = unwinder->registers[REGISTER_FP];
    uintptr_t saved[2];
    if (frame - unwinder->registers[REGISTER_SP] > MAX_FRAME_SIZE ||
        !memory_read(&unwinder->stack, frame, saved, sizeof(saved)) || !follows_call(saved[1]))
        return false;
    unwinder->registers[REGISTER_FP] = saved[0];
    return_through(unwinder, frame + sizeof(uintptr_t), saved[1]);
    return true;
}

bool guess_frame_pointer(struct unwinder *unwinder, uintptr_t frame_size)
{
    /*
     * The frame pointer points just below the return address, and the ABI aligns that slot to 16
     * bytes.
     */
    uintptr_t lowest = (unwinder->registers[REGISTER_SP] + frame_size + 15) & ~(uintptr_t)15;
    uintptr_t word;
    for (uintptr_t frame = lowest; frame - lowest < MAX_FRAME_SEARCH &&
                                   memory_read_word(&unwinder->stack, frame + sizeof(word), &word);
         frame += 16) {
        /*
         * The caller may be a dynamic method that we do not know yet. We accept that if the saved
         * fp leads to another frame.
         */
        uintptr_t next = 0;
        memory_read_word(&unwinder->stack, frame, &next);
        if (is_return_address(word) || (next - frame - 16 < MAX_FRAME_SEARCH &&
                                        word - frame > MAX_FRAME_SIZE && follows_call(word))) {
            unwinder->registers[REGISTER_FP] = frame;
            unwinder->fp_unknown = false;
            return true;
        }
    }
    return false;
}

uintptr_t guess_local_size(struct cursor prologue)
{
    /* Compilers mix in other instructions, so we look for `sub rsp, N` at every byte. */
    for (int i = 0; i < MAX_PROLOGUE_SIZE && cursor_more(&prologue);
         i++, cursor_skip(&prologue, 1)) {
        struct cursor c = prologue;
        uint64_t opcode = cursor_uint(&c, 3);
        if (opcode == 0xec8348 || opcode == 0xec8148)
            return cursor_uint(&c, opcode == 0xec8348 ? 1 : 4);
    }
    return 0;
}
