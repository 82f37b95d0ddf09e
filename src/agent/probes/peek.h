/*
 * Reads the process's own memory where that may be unmapped, or be no address at all. The kernel
 * does the copying, so a bad read is only an error. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_PROBES_PEEK_H
#define CORSCOPE_AGENT_PROBES_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool peek_start(void);
void peek_stop(void);

bool peek_bytes(uintptr_t address, void *out, size_t size);

/* Zero if it cannot be read. It may be as old as the last call of peek_forget(). */
uintptr_t peek_word(uintptr_t address);
void peek_forget(void);

#endif
