/*
 * Packs a stack into about a byte for each frame that the one before did not have. The writer and
 * the reader each keep a history, and the two agree as long as every packed stack is unpacked, in
 * order.
 */
#ifndef CORSCOPE_AGENT_EVENTS_STACK_PACKING_H
#define CORSCOPE_AGENT_EVENTS_STACK_PACKING_H

#include "agent/unwind/walk.h"

enum {
    RECENT_FRAMES = 252,
    MAX_PACKED_STACK = sizeof(uint16_t) + MAX_WALK_FRAMES * (1 + sizeof(struct frame)),
};

/* It starts zeroed. */
struct stack_history {
    uint32_t depth;
    struct frame recent[RECENT_FRAMES];
    struct frame last[MAX_WALK_FRAMES]; /* leaf first, and ending with the array */
};

/* Returns the number of bytes. */
size_t stack_pack(struct stack_history *history, const struct frame *frames, uint32_t depth,
                  uint8_t out[MAX_PACKED_STACK]);

/* The writer calls this if the stack that it packed last will never reach the reader. */
void stack_history_forget(struct stack_history *history);

/* Returns the frames, leaf first. They are valid until the next call. */
const struct frame *stack_unpack(struct stack_history *history, const uint8_t *packed,
                                 uint32_t depth);

#endif
