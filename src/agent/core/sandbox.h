/* What the restrictions on this process let the agent do without being killed for it. */
#ifndef CORSCOPE_AGENT_CORE_SANDBOX_H
#define CORSCOPE_AGENT_CORE_SANDBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Call it before each session, since the application may have added restrictions. */
void sandbox_examine(void);

/* Whether the process survives the system calls that the agent cannot do without. */
bool sandbox_allows_agent(void);

/* Returns NULL, or a sentence on why the agent cannot read the stacks of waiting threads. */
const char *sandbox_check_waiting_threads(void);

/* Reads memory that may not be mapped. The kernel does the copying, so it never faults. */
bool sandbox_read(uintptr_t address, void *out, size_t size);

/* Returns zero if the word cannot be read. */
static inline uintptr_t sandbox_read_word(uintptr_t address)
{
    uintptr_t word;
    return address && sandbox_read(address, &word, sizeof(word)) ? word : 0;
}

/*
 * Writes to memory that may not be mapped, and never faults. The memory must be writable, or else
 * shared, as the runtime's compiled code is.
 */
bool sandbox_write(uintptr_t address, const void *bytes, size_t size);

/*
 * Sets the lowest bit of a byte for each page that is in memory. `address` is the start of a page.
 * If the system will not tell, every page counts as being in memory.
 */
void sandbox_find_resident(uintptr_t address, size_t page_count, uint8_t *pages);

#endif
