/*
 * Makes it safe to ask for exception callbacks.
 *
 * In .NET 9 and 10, managed code searches for the handler, and calls the runtime without leaving a
 * frame that the collector can find. Around the search callbacks the runtime lets collections run
 * all the same. One that moves the exception then leaves that code with a dangling reference, and
 * the process crashes, even under a profiler whose callbacks are empty.
 *
 * So each exception is pinned while its search lasts. One that was thrown before the callbacks were
 * on has no pin, so collections are held back for the moment it takes to turn them on or off.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_EXCEPTION_GUARD_H
#define CORSCOPE_AGENT_COLLECTORS_EXCEPTION_GUARD_H

#include "agent/core/clr.h"

/*
 * Agent's thread only, while events are ready. Turning them on or off twice does nothing. The
 * suspension callbacks must have been on since before the runtime's threads were last listed.
 */
void exception_guard_turn_callbacks_on(bool running);
void exception_guard_turn_callbacks_off(void);

/* Puts the guard in front of the callbacks that it needs. */
void exception_guard_wrap(ICorProfilerCallbackVtbl *vtbl);

#endif
