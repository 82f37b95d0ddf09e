/*
 * Reads memory that may not be mapped. A fault in the signal handler would kill the application,
 * and to catch faults we would have to intercept the runtime's SIGSEGV handler. So instead a system
 * call checks that each new page is readable. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_UNWIND_MEMORY_H
#define CORSCOPE_AGENT_UNWIND_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * The range of pages that we last found readable. Start with all zeros, and use it for one walk
 * only.
 */
struct memory {
    uintptr_t start;
    size_t size;
    /*
     * If set, reads go through this function instead, since another thread's stack can be unmapped
     * at any moment.
     */
    bool (*read_foreign)(uintptr_t address, void *out, size_t size);
};

bool memory_read(struct memory *memory, uintptr_t address, void *out, size_t size);

__attribute__((no_sanitize_address)) static inline bool
memory_read_word(struct memory *memory, uintptr_t address, uintptr_t *word)
{
    if (!address || address - memory->start >= memory->size || address % sizeof(*word) != 0)
        return memory_read(memory, address, word, sizeof(*word));
    *word = *(const uintptr_t *)address;
    return true;
}

#endif
