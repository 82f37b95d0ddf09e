/*
 * Defines the methods of suspended state machines in the recording. Such a frame is only a type and
 * a state, so we give it the name and the lines of the machine's MoveNext. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_AWAITING_H
#define CORSCOPE_AGENT_SYMBOLS_AWAITING_H

#include "agent/symbols/definitions.h"

/* The frame's code is the marker CODE_AWAITING. `time` is when it was seen. */
struct location awaiting_locate(struct frame frame, uint64_t time);

void awaiting_clear(void);

#endif
