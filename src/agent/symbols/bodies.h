/* Collects all that the recording needs about one compiled body: its method, tier and inlining. */
#ifndef CORSCOPE_AGENT_SYMBOLS_BODIES_H
#define CORSCOPE_AGENT_SYMBOLS_BODIES_H

#include "agent/naming/method.h"
#include "agent/unwind/code_map.h"
#include "shared/image/inline_tree.h"

/* The methods that were inlined into a body. */
struct inlining {
    struct inline_tree *tree;
    struct buffer calls; /* for inlined_calls.h */
    /*
     * One for each node. Only for a body that can be unloaded, since its methods' ids may be
     * invalid by the time that it is sampled. Other bodies share the definitions of their methods.
     */
    struct inlined_method {
        struct method_description *description;
        uint32_t record_id;
    } * methods;
};

/*
 * Describes a JIT-compiled body, and sets its `inlining`. It must stay loaded during the call.
 * Returns NULL if memory ran out.
 */
struct method_description *body_describe(struct managed_code *body, bool may_unload);

struct method_description *body_describe_precompiled(FunctionID function, uintptr_t start);

void inlining_free(struct inlining *inlining);

#endif
