/*
 * Reading memory that may not be there. A fault in the handler would kill the application, and
 * catching faults would mean getting between the runtime and its SIGSEGV handler, so each new page
 * is first shown to the kernel instead. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_UNWIND_MEMORY_H
#define CORSCOPE_AGENT_UNWIND_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The pages last found readable. All zeros to begin with; good for one walk only. */
struct memory {
    uintptr_t start;
    size_t size;
    /* If set, reads go through this instead: another thread's stack can vanish at any moment. */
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
