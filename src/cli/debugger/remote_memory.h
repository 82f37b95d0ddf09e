/*
 * Copies of the stopped process's memory, from which we read values. They are valid until the
 * process runs.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_REMOTE_MEMORY_H
#define CORSCOPE_CLI_DEBUGGER_REMOTE_MEMORY_H

#include "shared/values/value.h"

extern const struct value_source remote_memory;

/* Returns zeroed memory for a value that has no address in the process. */
uint8_t *remote_memory_room(size_t size);

/* Returns a value that is a reference to the object at this address. */
struct value remote_memory_reference(uint64_t address);

void remote_memory_clear(void);

#endif
