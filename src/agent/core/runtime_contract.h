/* Reads the description of its data structures that the runtime has published since .NET 9. */
#ifndef CORSCOPE_AGENT_CORE_RUNTIME_CONTRACT_H
#define CORSCOPE_AGENT_CORE_RUNTIME_CONTRACT_H

#include <stdint.h>

/* Returns the offset of a field in a runtime type, or -1. The field "!" gives the type's size. */
long contract_offset(const char *type, const char *field);

/* Returns the address of one of the runtime's global variables, or zero. */
uintptr_t contract_global(const char *name);

#endif
