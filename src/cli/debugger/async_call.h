/*
 * Follows one call of an async method across its awaits. All calls of the method resume at the same
 * few places. So we set breakpoints there, and compare each state machine that arrives with the one
 * that we follow.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_ASYNC_CALL_H
#define CORSCOPE_CLI_DEBUGGER_ASYNC_CALL_H

#include "cli/debugger/debug_events.h"
#include "cli/debugger/frames.h"

/*
 * Returns the IL offset of an async method's tail, where the user's code ends and the compiler's
 * code to yield or finish begins. Returns zero for other methods.
 */
uint32_t async_call_tail(const struct frame *frame);

/* Whether the frame is part of an F# task, which has no tail. */
bool async_call_is_fsharp(const struct frame *frame);

/*
 * These take a frame of an async method or an F# task. We also follow its awaiter, if it has no
 * tail.
 */
void async_call_follow(const struct frame *frames, size_t index);
bool async_call_has_yielded(const struct frame *frames, size_t index);

/*
 * Follows the user's first frame of a logical backtrace from `start` on, for a step to return to.
 */
void async_call_follow_awaiters(const struct frame *frames, size_t start);

/*
 * Call it with the frames in which a step has ended. It returns whether the call has yielded, so
 * that we must wait for it to resume. We need it because optimised code and F# give us no place to
 * stop between yielding and returning.
 */
bool async_call_is_waiting(const struct frame *frames);

enum resumption { RESUMES_NOTHING, RESUMES_CALL, RESUMES_AWAITER };

/* For a breakpoint event: which of the calls that we follow has resumed, if any. */
enum resumption async_call_resumes(const struct debug_event *event);

bool async_call_is_in(const struct assembly *assembly);
void async_call_forget(void);

#endif
