/*
 * Finds what a request is doing, by going down from its task to what that awaits, and so on. It is
 * the reverse of agent/async/chain.h. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_AWAIT_WALK_H
#define CORSCOPE_AGENT_REQUESTS_AWAIT_WALK_H

#include "agent/async/heap_reader.h"
#include "agent/unwind/walk.h"
#include "shared/format/format.h"

/* Of more branches than this, we take some at random. */
enum { MAX_BRANCHES = 8 };

struct branch {
    double share; /* of the request's time */
    /* REQUEST_RUNNING only means that it is on a thread, which may be blocked. */
    enum request_state state;
    enum await_reason reason;
    uint16_t call; /* the innermost one that its methods have, as in outgoing_calls.h */
    uint32_t depth;
    struct frame frames[MAX_ASYNC_CALLERS]; /* leaf first */
};

struct await_walk {
    ObjectID request; /* the HttpProtocol of the method that awaits the task, or zero */
    bool has_completed;
    size_t count;
    struct branch branches[MAX_BRANCHES];
};

/*
 * Call it inside the heap gate. The result has at least one branch, and is valid until the next
 * call. Its frames may still need frame_roles_learn(), after which the walk can tell more.
 */
const struct await_walk *await_walk_from(struct heap_reader *reader, ObjectID task, bool has_links);

/* Learns the roles of all frames that the last walk met, outside the gate. False if it knew them.
 */
bool await_walk_learn_roles(void);

bool await_walk_start(void);
void await_walk_stop(void);

#endif
