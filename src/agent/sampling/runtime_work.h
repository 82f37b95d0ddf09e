/* Says what the runtime was doing in a sample that ends in its native code. Agent's thread only. */
#ifndef CORSCOPE_AGENT_SAMPLING_RUNTIME_WORK_H
#define CORSCOPE_AGENT_SAMPLING_RUNTIME_WORK_H

#include "agent/unwind/walk.h"

/*
 * Inserts a marker above the runtime's frames at the end of the stack, if there are any, and
 * returns the new depth. `activity` has bits of enum runtime_activity.
 */
uint32_t runtime_work_mark(struct frame frames[MAX_WALK_FRAMES], uint32_t depth, uint8_t activity,
                           const char *thread_name);

#endif
