/*
 * In a Debug build, F# makes no state machine of a `task {}`. The function passes closures to
 * FSharp.Core, where one method runs every step of all such tasks. That method, the shared step,
 * gets one probe. Its first step takes the call over from the function that has just started the
 * task.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_FSHARP_TASKS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_FSHARP_TASKS_H

#include "agent/probes/rewriter.h"

/* Adds, as uint32_t, the offsets of the calls that start such a task for the method to return. */
void fsharp_task_starts(const struct rewriter *rewriter, struct buffer *offsets);

/* Returns the shared step, or zero unless the module is FSharp.Core. */
mdMethodDef fsharp_task_step(const struct module *module);

#endif
