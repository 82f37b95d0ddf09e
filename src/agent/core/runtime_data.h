/* Gives access to a library's global variables, for the few that we must find by content. */
#ifndef CORSCOPE_AGENT_CORE_RUNTIME_DATA_H
#define CORSCOPE_AGENT_CORE_RUNTIME_DATA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Visits each writable segment of the runtime's library. */
typedef void runtime_data_visitor(_Atomic uint64_t *words, size_t count, void *context);
void runtime_data_each(runtime_data_visitor *visit, void *context);

/* The same for the library that has this address. It must be one that is never unloaded. */
void library_data_each(uintptr_t address, runtime_data_visitor *visit, void *context);

/* Whether these bytes lie in a readable segment of the runtime's library. */
bool runtime_data_contains(uintptr_t address, size_t size);

#endif
