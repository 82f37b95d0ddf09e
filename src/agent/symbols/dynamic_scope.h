/*
 * Lists the methods that a dynamic method's IL refers to. The runtime's API does not tell, so this
 * follows the runtime's private structures to the DynamicMethod's list of tokens. It takes an
 * object only if its type is one that the runtime has described to us.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_DYNAMIC_SCOPE_H
#define CORSCOPE_AGENT_SYMBOLS_DYNAMIC_SCOPE_H

#include "agent/core/clr.h"

#include <stdbool.h>
#include <stddef.h>

enum { DYNAMIC_SCOPE_STEPS = 7 };

struct dynamic_scope_reader {
    uintptr_t (*read_word)(uintptr_t address); /* must give zero for an unreadable address */
    struct dynamic_scope_step {
        ClassID type; /* zero if it is not loaded, and so has no objects */
        uint32_t offset;
    } steps[DYNAMIC_SCOPE_STEPS];
};

/*
 * Fills in the steps, for methods that have been compiled by now. Returns false on a runtime whose
 * classes we do not know. Unlike the other functions here, it may wait for a lock.
 */
bool dynamic_scope_prepare(struct dynamic_scope_reader *reader);

/* Returns the runtime's resolver, or zero if `method`, which may be any address, has none. */
uintptr_t dynamic_scope_resolver(const struct dynamic_scope_reader *reader, uintptr_t method);

/* The array of tokens. A garbage collection can move it, and the objects in it. */
struct dynamic_tokens {
    ObjectID array;
    uint32_t count;
};

struct dynamic_tokens dynamic_scope_tokens(const struct dynamic_scope_reader *reader,
                                           uintptr_t resolver);

/* Returns zero if the token is not a method's. */
FunctionID dynamic_scope_method(const struct dynamic_scope_reader *reader,
                                struct dynamic_tokens tokens, uint32_t index);

#endif
