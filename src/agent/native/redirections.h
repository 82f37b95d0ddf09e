/* Pairs of an allocator's function and the hook that stands in for it. */
#ifndef CORSCOPE_AGENT_NATIVE_REDIRECTIONS_H
#define CORSCOPE_AGENT_NATIVE_REDIRECTIONS_H

#include "shared/base/cursor.h"

struct redirection {
    const char *name;
    uintptr_t hook;
    uintptr_t real; /* zero if the function is not to be redirected */
};

/* One change of direction for all of them. */
struct redirections {
    const struct redirection *all;
    size_t count;
    bool to_hooks;
};

/* Returns the address that is to replace this one, or zero if it is to stay. */
static inline uintptr_t redirections_replace(struct redirections change, uintptr_t address)
{
    for (const struct redirection *each = change.all; each < change.all + change.count; each++) {
        if (each->real && address == (change.to_hooks ? each->real : each->hook))
            return change.to_hooks ? each->hook : each->real;
    }
    return 0;
}

static inline const struct redirection *redirections_find(struct redirections change,
                                                          struct span name)
{
    for (const struct redirection *each = change.all; each < change.all + change.count; each++) {
        if (each->real && span_is(name, each->name))
            return each;
    }
    return NULL;
}

#endif
