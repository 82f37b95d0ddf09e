/* Reads single words from addresses that may be invalid, with a cache. Agent's thread only. */
#ifndef CORSCOPE_AGENT_PROBES_CACHED_READ_H
#define CORSCOPE_AGENT_PROBES_CACHED_READ_H

#include <stdbool.h>
#include <stdint.h>

/* Returns false if sandbox_read() does not work in this process. */
bool cached_read_start(void);

/* Returns zero if the word is unreadable. It may date from the last cached_read_forget(). */
uintptr_t cached_read_word(uintptr_t address);
void cached_read_forget(void);

#endif
