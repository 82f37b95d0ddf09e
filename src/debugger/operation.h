/*
 * Follows one call of an async method across its awaits. Every call resumes at the same few places,
 * so those get breakpoints, and the state machine that arrives is compared with the one followed.
 */
#ifndef CORSCOPE_DEBUGGER_OPERATION_H
#define CORSCOPE_DEBUGGER_OPERATION_H

#include "debugger/frames.h"
#include "debugger/notices.h"

/* Where an async method's own code ends, and its yielding or finishing begins. Zero for others. */
uint32_t operation_tail(const struct frame *frame);

/* These take a frame that has a tail. */
void operation_follow(const struct frame *frame);
bool operation_has_yielded(const struct frame *frame);

/* Follows the user's async method that awaits this one instead. False if none does. */
bool operation_follow_awaiter(const struct frame *frame);

/*
 * Call it when a step ends. Optimised code has no place to stop at between yielding and returning,
 * so this tells whether the followed call has yielded.
 */
bool operation_is_waiting(void);

/* Whether this breakpoint's notice is the followed call resuming. */
bool operation_resumes(const struct notice *notice);

bool operation_is_in(const struct assembly *assembly);
void operation_forget(void);

#endif
