#ifndef CORSCOPE_AGENT_CORE_SUSPENSION_H
#define CORSCOPE_AGENT_CORE_SUSPENSION_H

#include <stdbool.h>

/*
 * Stops all managed code, after waiting up to 2 s for another suspension to end. If it succeeds,
 * call ResumeRuntime. Use a temporary thread, since a thread that is stuck would hold this one up.
 */
bool runtime_suspend(void);

#endif
