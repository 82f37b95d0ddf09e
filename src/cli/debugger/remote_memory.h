/* Copies of the stopped process's memory, from which values are read. They last until it runs. */
#ifndef CORSCOPE_CLI_DEBUGGER_REMOTE_MEMORY_H
#define CORSCOPE_CLI_DEBUGGER_REMOTE_MEMORY_H

#include "shared/values/value.h"

extern const struct value_source mirror;

/* Zeroed room, for a value that has no address in the process. */
uint8_t *mirror_room(size_t size);

/* A variable that refers to the object at this address. */
struct value mirror_reference(uint64_t address);

void mirror_clear(void);

#endif
