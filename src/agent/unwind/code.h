/* The frames that the unwinder produces, and the ranges of code that they refer to. */
#ifndef CORSCOPE_AGENT_UNWIND_CODE_H
#define CORSCOPE_AGENT_UNWIND_CODE_H

#include "shared/format/format.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A range of machine code. It is the first member of struct managed_code and struct library. */
struct code {
    enum code_kind kind;
    uint32_t record_id; /* zero until the agent's thread has written it to the recording */
    uintptr_t start;
    size_t size;
};

/*
 * The walker resolves an address to its code while that code is on the stack. So a frame stays
 * correct even after the code has been unloaded and its address reused.
 */
struct frame {
    struct code *code;
    /*
     * The offset in `code` of the running instruction, or of the call's last byte. In a marker
     * frame it is the address itself, if known.
     */
    uintptr_t offset;
};

static inline bool code_contains(const struct code *code, uintptr_t address)
{
    return address - code->start < code->size;
}

/* If so, the caller may cast it to struct managed_code. */
static inline bool code_is_managed(const struct code *code)
{
    return code->kind == CODE_JIT || code->kind == CODE_READY_TO_RUN || code->kind == CODE_DYNAMIC;
}

#endif
