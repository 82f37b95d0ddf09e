/*
 * The recording's stacks, as a tree in which each node is a frame and its caller's node. A stack
 * seen before costs nothing more. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SYMBOLS_STACKS_H
#define CORSCOPE_AGENT_SYMBOLS_STACKS_H

#include "agent/unwind/code.h"

/* Returns the leaf's node. `frames` come leaf first, and were seen at `time`. */
uint32_t stacks_intern(const struct frame *frames, uint32_t depth, uint64_t time);

/* The same for a stack that ends at a call into the runtime, as at an allocation. */
uint32_t stacks_intern_at_event(const struct frame *frames, uint32_t depth, uint64_t time);

/* The same for a chain of methods that all await. */
uint32_t stacks_intern_suspended(const struct frame *frames, uint32_t depth, uint64_t time);

/* Adds a node to a tree that no stack walk produced. `code` is an id from definitions.h. */
uint32_t stacks_add_node(uint32_t parent, uint32_t code);

enum { MAX_KERNEL_FRAMES = 64 };

/* Adds one of the kernel's frames, up to that many, to a stack that has just been interned. */
uint32_t stacks_add_frame(uint32_t parent, struct frame frame);

/* Returns the node of a stack that consists only of the unknown marker. */
uint32_t stacks_unknown(void);

/* Empties the tables, so that stacks that we have seen before get new nodes. */
void stacks_forget(void);

void stacks_clear(void);

#endif
