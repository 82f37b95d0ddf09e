/* The hooks themselves. Each calls the real function, and tells native_samples.h what it did. */
#ifndef CORSCOPE_AGENT_NATIVE_LINUX_HOOK_FUNCTIONS_H
#define CORSCOPE_AGENT_NATIVE_LINUX_HOOK_FUNCTIONS_H

#include "agent/native/redirections.h"

/* Looks the real functions up. Call it once, before any hook can run. */
void hook_functions_bind(void);

struct redirections hook_functions_change(bool to_hooks);

/* The address of the malloc that the process uses. */
uintptr_t hook_functions_real_malloc(void);

#endif
