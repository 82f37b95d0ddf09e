#include "agent/symbols/machine_code.h"

uintptr_t machine_code_next_branch(struct span code, uintptr_t address, enum branch_kind kind,
                                   size_t *offset)
{
    enum { CALL = 0xe8, JUMP = 0xe9, ESCAPE = 0x0f, CONDITIONAL_JUMP = 0x80 };
    int32_t distance;
    for (size_t at = *offset; at + 1 + sizeof(distance) <= code.size; at++) {
        bool is_conditional =
            at && code.data[at - 1] == ESCAPE && (code.data[at] & 0xf0) == CONDITIONAL_JUMP;
        if (kind == BRANCH_CALL ? code.data[at] != CALL : code.data[at] != JUMP && !is_conditional)
            continue;
        memcpy(&distance, code.data + at + 1, sizeof(distance));
        *offset = at + 1;
        return address + at + 1 + sizeof(distance) + (uintptr_t)distance;
    }
    return 0;
}

bool machine_code_saves_arguments(struct span code)
{
    enum { LONGEST_PROLOGUE = 48 };
    /* It pushes r9, r8, rcx, rdx, rsi and rdi. */
    static const uint8_t pushes[] = {0x41, 0x51, 0x41, 0x50, 0x51, 0x52, 0x56, 0x57};
    return code.size &&
           memmem(code.data, code.size < LONGEST_PROLOGUE ? code.size : LONGEST_PROLOGUE, pushes,
                  sizeof(pushes));
}

bool machine_code_sets_frame_pointer(struct span code)
{
    enum { PUSH_RBP = 0x55 };
    return code.size && code.data[0] == PUSH_RBP;
}
