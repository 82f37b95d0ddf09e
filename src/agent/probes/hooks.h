/* Traces a launched program's chosen methods with the runtime's enter, leave and tail-call hooks.
 */
#ifndef CORSCOPE_AGENT_PROBES_HOOKS_H
#define CORSCOPE_AGENT_PROBES_HOOKS_H

#include "agent/core/clr.h"

/* From Initialize. Returns NULL, or why it cannot. */
const char *hooks_start(void);

/* Compiled hooks stay, and find no session. */
void hooks_stop(void);

/* Puts what the hooks need in front of the table's own callbacks. */
void hooks_wrap(ICorProfilerCallbackVtbl *vtbl);

#endif
