/* Undoing frames of JIT and ReadyToRun code, which share one format of unwind data. */
#ifndef CORSCOPE_AGENT_UNWIND_MANAGED_H
#define CORSCOPE_AGENT_UNWIND_MANAGED_H

#include "agent/unwind/unwinder.h"
#include "shared/base/buffer.h"

/* A method has one function for its body, then one for each catch, filter and finally block. */
struct unwind_table {
    const struct runtime_function *functions; /* sorted */
    uint32_t count;
    struct span data; /* what `unwind_info` offsets count from */
};

/* Signal-safe. Offsets count from `code_base`. */
const struct runtime_function *unwind_table_find(const struct unwind_table *table,
                                                 uintptr_t offset);
enum step managed_step(struct unwinder *unwinder, const struct unwind_table *table,
                       uintptr_t code_base);

/*
 * Appends a freshly compiled method's functions, then their unwind data, to an empty buffer, with
 * code offsets from `start` and data offsets from the start of the buffer. Returns the number of
 * functions, or zero if this runtime keeps them in a way that we do not know.
 */
uint32_t jit_header_copy(uintptr_t start, size_t size, uintptr_t function_id, struct buffer *out);

#endif
