/*
 * The async calls that are under way. One is known by its state machine: first by its place on the
 * caller's stack, and after an await by the object that it has moved into, which may complete on
 * another thread before the first step has even returned. A weak handle then follows that object.
 *
 * Probes call these while no collection can happen.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_OPERATIONS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_OPERATIONS_H

#include "agent/collectors/watch/frame.h"

/* Sets the frame's `machine` and `identity`. False if that has to wait for a layout, or is
 * hopeless.
 */
bool operation_locate(struct probe_frame *frame, const struct site *site);

/* The frame must then be unlisted before it goes, whether or not there is still a session. */
void operation_list(struct probe_frame *frame);
void operation_unlist(struct probe_frame *frame);

/* When the first step has returned. False if it first needs a weak handle to VARIABLE_IDENTITY. */
bool operation_keep(struct probe_frame *frame);

/*
 * A call that the runtime itself suspends keeps its frame, and is only counted here. False if there
 * are too many. Dismiss one that `is_admitted`, unless its session is over.
 */
bool operation_admit(struct probe_frame *frame);
void operation_dismiss(void);

bool operations_are_under_way(void);

/* Moves the call to the located frame of its last step. False if it is not one that is watched. */
bool operation_claim(struct probe_frame *step);

/* From the callback, while threads are stopped. */
void operations_may_have_moved(void);

/* Agent's thread only. */
size_t operations_count(void);
void operations_clear(void);

#endif
