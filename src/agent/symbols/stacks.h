/*
 * The recording's stacks, as a tree in which each node is a frame and its caller's node. A stack
 * seen before costs nothing more. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_STACKS_H
#define CORSCOPE_AGENT_SYMBOLS_STACKS_H

#include "agent/unwind/code.h"

/* Returns the leaf's node. `frames` come leaf first, and were seen at `time`. */
uint32_t stacks_intern(const struct frame *frames, uint32_t depth, uint64_t time);

/* For a tree that was not walked. `code` is from definitions.h. */
uint32_t stacks_add_node(uint32_t parent, uint32_t code);

/* The node of a stack that is only the unknown marker. */
uint32_t stacks_unknown(void);

/* Known stacks get new nodes from now on. */
void stacks_forget(void);

void stacks_clear(void);

#endif
