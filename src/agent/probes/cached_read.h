/* sandbox_read() for many single words, with a cache. Agent's thread only. */
#ifndef CORSCOPE_AGENT_PROBES_CACHED_READ_H
#define CORSCOPE_AGENT_PROBES_CACHED_READ_H

#include <stdbool.h>
#include <stdint.h>

/* False if the process may not read its own memory so. */
bool cached_read_start(void);

/* Zero if it cannot be read. It may be as old as the last call of cached_read_forget(). */
uintptr_t cached_read_word(uintptr_t address);
void cached_read_forget(void);

#endif
