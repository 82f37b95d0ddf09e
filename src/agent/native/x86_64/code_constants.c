#include "agent/native/code_constants.h"

/* The instruction is `mov REGISTER, CONSTANT`: a REX.W prefix, B8 plus the register, and 8 bytes.
 */
void code_constants_find(struct span code, uintptr_t address, struct redirections change,
                         struct buffer *found)
{
    enum { CONSTANT_OFFSET = 2 };
    for (size_t at = 0; at + LONGEST_CONSTANT_LOAD <= code.size; at++) {
        if ((code.data[at] & 0xfe) != 0x48 || (code.data[at + 1] & 0xf8) != 0xb8)
            continue;
        uintptr_t constant;
        memcpy(&constant, code.data + at + CONSTANT_OFFSET, sizeof(constant));
        if (redirections_replace(change, constant))
            buffer_add_uint(found, address + at + CONSTANT_OFFSET, sizeof(uintptr_t));
    }
}
