/* Unwinds frames of JIT-compiled and ReadyToRun code, which share one format of unwind data. */
#ifndef CORSCOPE_AGENT_UNWIND_MANAGED_H
#define CORSCOPE_AGENT_UNWIND_MANAGED_H

#include "agent/unwind/unwinder.h"
#include "shared/base/buffer.h"

/* A method has one function for its body, then one for each catch, filter and finally block. */
struct unwind_table {
    const struct runtime_function *functions; /* sorted */
    uint32_t count;
    struct span data; /* the base of the `unwind_info` offsets */
};

/* These two are signal-safe. Code offsets are relative to `code_base`. */
const struct runtime_function *unwind_table_find(const struct unwind_table *table,
                                                 uintptr_t offset);
enum step managed_step(struct unwinder *unwinder, const struct unwind_table *table,
                       uintptr_t code_base);

/*
 * Whether the function is an on-stack replacement. That starts in the middle of a loop, and takes
 * over the frame of the method's unoptimised code. Signal-safe.
 */
bool managed_is_replacement(const struct unwind_table *table,
                            const struct runtime_function *function);

/*
 * Copies a newly compiled method's function table, followed by its unwind data, into an empty
 * buffer. Code offsets are then relative to `start`, and data offsets to the start of the buffer.
 * Returns the number of functions, or zero if we do not know how this runtime stores them.
 */
uint32_t jit_header_copy(uintptr_t start, size_t size, uintptr_t function_id, struct buffer *out);

/* Returns the address of the JIT's debug information for the code at `start`, or zero. */
uintptr_t jit_header_debug_info(uintptr_t start);

/* Returns the size of the code with which a method's first function sets up its frame. */
uint32_t managed_prologue_size(const struct unwind_table *table);

#endif
