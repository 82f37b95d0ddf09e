/*
 * Finds where a managed method keeps `this` in its frame. A method that needs `this` in a catch
 * block always stores it there on entry, because an exception does not preserve registers. The
 * garbage collector updates the slot for as long as the method may still use it. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_UNWIND_ARGUMENT_SLOT_H
#define CORSCOPE_AGENT_UNWIND_ARGUMENT_SLOT_H

#include "agent/unwind/code_map.h"

struct argument_slot {
    uint32_t depth;     /* in bytes below the caller's stack pointer; zero if there is no slot */
    uint32_t filled_at; /* the offset in the function from which the slot holds the argument */
    bool is_funclet;    /* it is a catch or finally block, or some other code without a frame */
};

struct argument_slot argument_slot_of(const struct managed_code *code,
                                      const struct runtime_function *function);

#endif
