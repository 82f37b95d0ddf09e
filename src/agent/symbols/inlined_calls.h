/*
 * Tells which of the methods that are inlined into a body made a certain call.
 *
 * The JIT does not mark where a statement goes on after an inlined call. So by its record, the rest
 * of `Check(item.Name)` belongs to whichever inlined method ran last. We correct that from the IL:
 * a method can be the caller only if it has such a call.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_INLINED_CALLS_H
#define CORSCOPE_AGENT_SYMBOLS_INLINED_CALLS_H

#include "shared/base/buffer.h"
#include "shared/image/inline_tree.h"
#include "shared/image/metadata.h"

/* What is called: one of these, or else a hash of a method's name. */
enum {
    CALLEE_UNKNOWN,
    CALLEE_NATIVE,
    CALLEE_ALLOCATE_OR_THROW, /* which native code can do too */
    CALLEE_INDIRECT,
    FIRST_NAMED_CALLEE
};

uint32_t inlined_calls_callee_of(struct span method_name);

/* Appends the calls in a node's IL. Add the nodes in order. `metadata` may be NULL. */
void inlined_calls_add(struct buffer *calls, uint32_t node, const struct metadata *metadata,
                       uint32_t method);

/* Returns the place that made the call, given the place where the JIT's record puts it. */
struct inline_mapping inlined_calls_find(const struct buffer *buffer,
                                         const struct inline_tree *tree,
                                         struct inline_mapping recorded, uint32_t callee);

#endif
