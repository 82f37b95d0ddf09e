/*
 * A thread passes a breakpoint by single-stepping a copy of the instruction, and can be stopped in
 * the middle of that. The runtime then finds no method at its address.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_PASSING_H
#define CORSCOPE_CLI_DEBUGGER_PASSING_H

#include "cli/debugger/cordebug.h"

/*
 * Whether a detach could crash the thread. It frees the copy. And the collector, which does not see
 * the references of a thread at a breakpoint in a prologue, waits for it only under a debugger.
 */
bool passing_is_under_way(ICorDebugThread *thread);

struct instruction {
    uint64_t pc; /* zero for a thread in native code */
    bool will_fault;
};

struct instruction passing_next_instruction(ICorDebugThread *thread);

/*
 * Takes a thread that will fault out of its breakpoint: it is to run the instruction harmlessly,
 * into a trap just after it. NULL if that cannot be done.
 */
struct detour *passing_begin_detour(ICorDebugThread *thread, ICorDebugILFrame *frame);
bool detour_has_trap(const struct detour *detour, const void *trap);

/* Gives the thread all its registers back, so that it is to run the instruction again. */
void passing_end_detour(struct detour *detour);

/* Call it for a thread that is at a breakpoint, or at the end of a step. */
void passing_note_place(ICorDebugThread *thread);

/* A walk of the thread's stack, from the breakpoint if it is passing one. NULL if there is none. */
ICorDebugStackWalk *passing_start_walk(ICorDebugThread *thread);

#endif
