/*
 * The recording's stacks, as a tree in which each node is a frame and its caller's node. A stack
 * seen before costs nothing more. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_STACKS_H
#define CORSCOPE_AGENT_SYMBOLS_STACKS_H

#include "agent/unwind/code.h"

/* Returns the leaf's node. `frames` come leaf first, and were seen at `time`. */
uint32_t stacks_intern(const struct frame *frames, uint32_t depth, uint64_t time);

/* Adds a node to a tree that no stack walk produced. `code` is an id from definitions.h. */
uint32_t stacks_add_node(uint32_t parent, uint32_t code);

/* Returns the node of a stack that consists only of the unknown marker. */
uint32_t stacks_unknown(void);

/* Empties the tables, so that stacks that we have seen before get new nodes. */
void stacks_forget(void);

void stacks_clear(void);

#endif
