/*
 * While an EventListener in a process has every keyword of the runtime on, any session that asks
 * for the runtime's events makes it dump its heap. That crashes it if it is unloading an assembly.
 */
#ifndef CORSCOPE_CLI_TARGET_TRACE_HAZARD_H
#define CORSCOPE_CLI_TARGET_TRACE_HAZARD_H

#include "cli/target/attach_error.h"
#include "cli/target/trace_plan.h"

/* It finds none if the process's own memory may not be read. */
struct attach_error trace_hazard_find(const struct diagnostics *diagnostics,
                                      const struct trace_plan *plan, unsigned timeout_ms);

#endif
