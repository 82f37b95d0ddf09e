/*
 * Steps by source line, through the user's code only. One such step may take several of the
 * runtime's steps.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_STEPPING_H
#define CORSCOPE_CLI_DEBUGGER_STEPPING_H

#include "cli/debugger/debug_events.h"
#include "cli/debugger/frames.h"

enum step_kind { STEP_OVER, STEP_INTO, STEP_OUT };

/* Starts a step in one of a thread's own frames. If it cannot, prints why and returns false. */
bool step_begin(enum step_kind kind, const struct frame *frames, size_t selected, uint32_t thread);

/* The same for a frame of a backtrace that awaits. The step begins when that call resumes. */
bool step_begin_awaiting(enum step_kind kind, const struct frame *frames, size_t selected);

/* Runs to the first line of a method, on any thread. */
void step_to_method(const struct assembly *assembly, uint32_t method);

/* Handles a step or breakpoint event. Returns whether the step is complete. */
bool step_take_event(const struct debug_event *event);

void step_on_load(void);
void step_on_unload(const struct assembly *assembly);
void step_end(void);

#endif
