/* The description of its own data that the runtime publishes for debuggers, since .NET 9. */
#ifndef CORSCOPE_AGENT_CORE_RUNTIME_CONTRACT_H
#define CORSCOPE_AGENT_CORE_RUNTIME_CONTRACT_H

#include <stdint.h>

/* Of a field in one of the runtime's types, or -1. The field "!" is the type's size. */
long contract_offset(const char *type, const char *field);

/* The address of one of its variables, or zero. */
uintptr_t contract_global(const char *name);

#endif
