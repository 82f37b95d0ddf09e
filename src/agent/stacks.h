/*
 * The recording's stacks, as a tree in which each node is a frame and its caller's node. A stack
 * seen before costs nothing more. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_STACKS_H
#define CORSCOPE_AGENT_STACKS_H

#include "agent/code.h"

/* Returns the leaf's node. `frames` come leaf first, and were seen at `time`. */
uint32_t stacks_intern(const struct frame *frames, uint32_t depth, uint64_t time);

/* Writes the new nodes. Call it before writing anything that refers to them. */
void stacks_flush(void);

void stacks_clear(void);

#endif
