/*
 * Handles threads that are in a displaced step. To get past a breakpoint, the runtime makes a
 * thread single-step a copy of the original instruction. The process can stop in the middle of
 * that, and the runtime then finds no method at the thread's address.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_DISPLACED_STEP_H
#define CORSCOPE_CLI_DEBUGGER_DISPLACED_STEP_H

#include "cli/debugger/cordebug.h"

/*
 * Whether a detach now could crash the thread. A detach frees the copied instruction. Also, the GC
 * cannot see the references of a thread at a breakpoint in a prologue, and it waits for such a
 * thread only while a debugger is attached.
 */
bool displaced_step_is_under_way(ICorDebugThread *thread);

struct instruction {
    uint64_t pc; /* zero for a thread in native code */
    bool will_fault;
};

struct instruction thread_next_instruction(ICorDebugThread *thread);

/*
 * Starts a detour, which gets a thread that is about to fault out of its breakpoint. We change a
 * register so that the instruction runs harmlessly, and set a breakpoint just after it. Returns
 * NULL if we cannot.
 */
struct detour *detour_begin(ICorDebugThread *thread, ICorDebugILFrame *frame);
bool detour_has_breakpoint(const struct detour *detour, const void *breakpoint);

/* Restores all of the thread's registers, so that it will run the original instruction again. */
void detour_end(struct detour *detour);

/* Records the thread's pc and sp. Call it when a thread hits a breakpoint or ends a step. */
void displaced_step_note_breakpoint(ICorDebugThread *thread);

/*
 * Starts a walk of the thread's stack. In a displaced step, the walk starts at the recorded
 * breakpoint. Returns NULL on failure.
 */
ICorDebugStackWalk *displaced_step_start_walk(ICorDebugThread *thread);

#endif
