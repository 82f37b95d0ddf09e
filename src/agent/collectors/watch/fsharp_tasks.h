/*
 * In a Debug build, F# makes no state machine of a `task {}`. The function hands closures to
 * FSharp.Core, where one method takes every step of all such tasks. So that is probed once, and its
 * first step takes the call over from the function that has just started it.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_FSHARP_TASKS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_FSHARP_TASKS_H

#include "agent/probes/rewriter.h"

/* Adds, as uint32_t, the offsets of the calls that start such a task for the method to return. */
void fsharp_task_starts(const struct rewriter *rewriter, struct buffer *offsets);

/* Zero unless the module is FSharp.Core. */
mdMethodDef fsharp_task_step(const struct module *module);

#endif
