/* Takes each new stack from the thread that walked it, through the event queue, to the recording.
 */
#ifndef CORSCOPE_AGENT_EVENTS_STACK_QUEUE_H
#define CORSCOPE_AGENT_EVENTS_STACK_QUEUE_H

#include "agent/core/client.h"
#include "agent/events/id_cache.h"
#include "agent/events/stack_packing.h"

/* For one thread at a time. It starts zeroed, and must outlive what it has put in the event queue.
 */
struct stack_sender {
    struct stack_history sent;
    struct stack_history received; /* the agent's thread has this one */
    uint8_t packed[MAX_PACKED_STACK];
};

/* From the stacks' keys to their nodes. */
extern struct known known_stacks;

enum stack_room {
    ROOM_ORDINARY,
    ROOM_RESERVED, /* for the innermost frames of a stack that found no other */
};

/* The stack's key, or zero if it is new and there is no room. Never waits. */
uint64_t stack_queue_put(struct stack_sender *sender, const struct frame *frames, uint32_t depth,
                         enum stack_room room);

/* The rest is for the agent's thread. */
bool stack_queue_start(void);
void stack_queue_stop(void);

/* Tells the user if stacks have lately found no room. */
void stack_queue_flush(client_set subscribers);

#endif
