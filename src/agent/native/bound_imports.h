/*
 * Redirects the P/Invokes of an allocator's functions that the runtime has already bound. It keeps
 * the address with the method, and the JIT compiler copies it into the code of callers.
 */
#ifndef CORSCOPE_AGENT_NATIVE_BOUND_IMPORTS_H
#define CORSCOPE_AGENT_NATIVE_BOUND_IMPORTS_H

#include "agent/native/redirections.h"

/*
 * Agent's thread only. If compiled code has such an address, this pauses the process briefly.
 * Returns false if some may be left as they were.
 */
bool bound_imports_redirect(struct redirections change);

#endif
