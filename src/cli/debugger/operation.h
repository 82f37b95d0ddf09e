/*
 * Follows one call of an async method across its awaits. Every call resumes at the same few places,
 * so those get breakpoints, and the state machine that arrives is compared with the one followed.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_OPERATION_H
#define CORSCOPE_CLI_DEBUGGER_OPERATION_H

#include "cli/debugger/frames.h"
#include "cli/debugger/notices.h"

/* Where an async method's own code ends, and its yielding or finishing begins. Zero for others. */
uint32_t operation_tail(const struct frame *frame);

/* Whether the frame is part of an F# task, which has no tail. */
bool operation_is_fsharp(const struct frame *frame);

/* These take a frame of either kind. For F#, the first follows the call's awaiter too. */
void operation_follow(const struct frame *frames, size_t index);
bool operation_has_yielded(const struct frame *frames, size_t index);

/* Follows the user's async method that awaits this one. False if none does. */
bool operation_follow_awaiter(const struct frame *frames, size_t index);

/*
 * Call it with the frames at which a step ends. Optimised code and F# have no place to stop at
 * between yielding and returning, so this tells whether a resumption is to be waited for.
 */
bool operation_is_waiting(const struct frame *frames);

enum resumption { RESUMES_NOTHING, RESUMES_CALL, RESUMES_AWAITER };

/* For a breakpoint's notice. */
enum resumption operation_resumes(const struct notice *notice);

bool operation_is_in(const struct assembly *assembly);
void operation_forget(void);

#endif
