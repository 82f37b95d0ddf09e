/*
 * A thread passes a breakpoint by single-stepping a copy of the instruction, and can be stopped in
 * the middle of that. The runtime then finds no method at its address. It also frees the copy at a
 * detach, after which the thread may crash.
 */
#ifndef CORSCOPE_DEBUGGER_PASSING_H
#define CORSCOPE_DEBUGGER_PASSING_H

#include "debugger/cordebug.h"

bool passing_is_under_way(ICorDebugThread *thread);

/* Call it for a thread that is at a breakpoint, or at the end of a step. */
void passing_note_place(ICorDebugThread *thread);

/* A walk of the thread's stack, from the breakpoint if it is passing one. NULL if there is none. */
ICorDebugStackWalk *passing_start_walk(ICorDebugThread *thread);

#endif
