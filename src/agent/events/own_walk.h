/*
 * Finds where the calling thread's work was resumed, for a callback or a probe that needs only the
 * request and not the stack. Never waits for a collection.
 */
#ifndef CORSCOPE_AGENT_EVENTS_OWN_WALK_H
#define CORSCOPE_AGENT_EVENTS_OWN_WALK_H

#include "agent/async/async_context.h"

enum { MAX_OWN_WALK_FRAMES = 512 };

struct own_walk {
    struct heap_reader reader;
    struct resumptions resumptions;
    struct async_context context; /* room for the visitor */
};

/*
 * Walks at most `frames` frames, and calls `visit` inside the heap gate. It does not call it during
 * a collection, or if memory has run out.
 */
void own_walk_visit(uint32_t frames, void (*visit)(struct own_walk *walk, void *context),
                    void *context);

/* Returns the HttpProtocol if the innermost resumed frame is Kestrel's own, and otherwise zero. */
ObjectID own_walk_served_request(struct own_walk *walk);

/* About 25 frames lie between that frame and the callback for an event of ASP.NET Core's. */
enum { FRAMES_TO_SERVER = 48 };

/* Returns the request that the calling thread is working for. */
struct request_identity own_walk_find_request(void);

/* No callback may be running. */
void own_walk_release(void);

#endif
