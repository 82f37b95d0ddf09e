/*
 * Detects a process that a trace could crash. While an EventListener in the process has all of the
 * runtime's keywords on, any new session for the runtime's events makes the runtime dump its heap.
 * The dump crashes the process if it is unloading an assembly.
 */
#ifndef CORSCOPE_CLI_TARGET_TRACE_HAZARD_H
#define CORSCOPE_CLI_TARGET_TRACE_HAZARD_H

#include "cli/target/attach_error.h"
#include "cli/target/trace_plan.h"

/*
 * Returns an error if the trace is unsafe. It finds no hazard if we may not read the process's
 * memory.
 */
struct attach_error trace_hazard_find(const struct diagnostics *diagnostics,
                                      const struct trace_plan *plan, unsigned timeout_ms);

#endif
