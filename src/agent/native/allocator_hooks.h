/*
 * Puts hooks between the process and its allocator. We change no machine code of the allocator's,
 * only the addresses through which others call it. The hooks stay usable for good, since a thread
 * may be in one, or may have kept its address. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_NATIVE_ALLOCATOR_HOOKS_H
#define CORSCOPE_AGENT_NATIVE_ALLOCATOR_HOOKS_H

#include "agent/native/redirections.h"

/* Returns NULL, or a sentence on why it changed nothing. */
const char *allocator_hooks_install(void);

/* Extends them to the libraries that have been loaded since. */
void allocator_hooks_refresh(void);

void allocator_hooks_remove(void);

/* For bound_imports.h. It is valid once the hooks have been installed. */
struct redirections allocator_hooks_change(bool to_hooks);

#endif
