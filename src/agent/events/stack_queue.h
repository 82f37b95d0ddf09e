/* Passes each new stack from the thread that walked it to the recording, via the event queue. */
#ifndef CORSCOPE_AGENT_EVENTS_STACK_QUEUE_H
#define CORSCOPE_AGENT_EVENTS_STACK_QUEUE_H

#include "agent/core/client.h"
#include "agent/events/id_cache.h"
#include "agent/events/stack_packing.h"

/* Only one thread may use it at a time. It starts zeroed, and must outlive its queued stacks. */
struct stack_sender {
    struct stack_history sent;
    struct stack_history received; /* only the agent's thread uses this one */
    uint8_t packed[MAX_PACKED_STACK];
};

/* Maps the stacks' keys to their nodes. */
extern struct id_cache stack_nodes;

enum stack_room {
    ROOM_ORDINARY,
    ROOM_RESERVED, /* for the innermost frames of a stack that did not fit */
};

/* A hash of the frames, and never zero. */
uint64_t stack_key_of(const struct frame *frames, uint32_t depth);

/* Returns false if the key is new and the queue has no room. Never waits. */
bool stack_queue_put(struct stack_sender *sender, uint64_t key, const struct frame *frames,
                     uint32_t depth, enum stack_room room);

/* The rest is for the agent's thread. */
bool stack_queue_start(void);
void stack_queue_stop(void);

/* Tells the user if some stacks have recently not fitted in the queue. */
void stack_queue_flush(client_set subscribers);

#endif
