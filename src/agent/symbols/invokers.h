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
 * meanwhile. Returns false if a garbage collection kept us from reading the heap to find out.
 */
bool invoker_describe(FunctionID function, struct method_description *description);

/* Waits for the collection to end. Returns false if that has not happened by `deadline`. */
bool invoker_await_heap(uint64_t deadline);

#endif
