/*
 * What a frame's method means to a chain of async callers, cached with its code.
 *
 * A signal handler can work that out for JIT-compiled code, whose FunctionID is in the code map.
 * For ReadyToRun code we must look the method up by its address, which takes a lock. So a handler
 * finds such a role only after another thread has learnt it.
 */
#ifndef CORSCOPE_AGENT_ASYNC_FRAME_ROLES_H
#define CORSCOPE_AGENT_ASYNC_FRAME_ROLES_H

#include "agent/unwind/code_map.h"
#include "shared/image/async_methods.h"

struct frame_role {
    enum async_role role; /* zero if it has yet to be learnt */
    bool serves_requests;
    bool ends_step;      /* as async_method_ends_step() */
    uint32_t this_depth; /* as in struct argument_slot; zero if the frame has no `this` to read */
};

/* These two are signal-safe. The second ignores what the method is, and only finds its `this`. */
struct frame_role frame_role_of(struct frame frame);
uint32_t frame_this_depth(struct frame frame);

/* Signal-safe, and for the function below. */
void frame_role_store(struct frame frame, uintptr_t function_id);

/* Learns the roles of the frames that have none. Returns whether there was any. */
bool frame_roles_learn(const struct frame *frames, uint32_t depth);

/* Counts the learnt methods without which a walk may have picked the wrong chain. */
extern atomic_uint frame_roles_version;

/* Call it when the session ends. */
void frame_roles_forget(void);

#endif
