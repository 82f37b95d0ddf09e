/* The runtime's own global variables, for the two that have to be found by their contents. */
#ifndef CORSCOPE_AGENT_CORE_RUNTIME_DATA_H
#define CORSCOPE_AGENT_CORE_RUNTIME_DATA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each of its writable segments. */
typedef void runtime_data_visitor(_Atomic uint64_t *words, size_t count, void *context);
void runtime_data_each(runtime_data_visitor *visit, void *context);

/* Whether these bytes can be read, as a part of the runtime's library. */
bool runtime_data_contains(uintptr_t address, size_t size);

#endif
