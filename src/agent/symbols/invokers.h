/*
 * ASP.NET Core calls each action and each minimal-API handler through an expression that it has
 * compiled for it. We name that dynamic method `Handler.{invoker}`, because the JIT may have
 * inlined the handler into it, and nothing else on the stack would then name the handler.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_INVOKERS_H
#define CORSCOPE_AGENT_SYMBOLS_INVOKERS_H

#include "agent/naming/method.h"

/*
 * Renames the description if the dynamic method is such an invoker. The method must stay alive
 * meanwhile. This reads the managed heap, so it waits for any garbage collection to end, but for no
 * longer than `patience_ms`.
 */
void invoker_describe(FunctionID function, unsigned patience_ms,
                      struct method_description *description);

/* Does only that waiting, for a caller that is about to enter a place where it must not wait. */
void invoker_await_heap(unsigned patience_ms);

#endif
