/* Cuts a stack that was walked inside a callback down to what own_stack.h promises. */
#ifndef CORSCOPE_AGENT_EVENTS_TRIMMING_H
#define CORSCOPE_AGENT_EVENTS_TRIMMING_H

#include "agent/events/own_stack.h"
#include "agent/unwind/walk.h"

struct frame_place {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t fp_slot; /* where the callee had saved it, or zero */
};

/* What is known of methods, by an address in them. For one walker at a time. */
struct method_cache {
    struct known_method {
        uintptr_t address;
        uint64_t load_time;
        FunctionID function;
        enum method_role { ROLE_UNKNOWN, ROLE_APPLICATION, ROLE_PLUMBING, ROLE_LOCK } role;
        enum { AUTHOR_NOT_ASKED, AUTHOR_FRAMEWORK, AUTHOR_OTHER } author;
    } entries[256];
};

/* Moves the frames that stay to the front, returns their number, and fills all but the key. */
uint32_t trim_stack(struct frame *frames, const struct frame_place *places, uint32_t depth,
                    struct method_cache *cache, struct own_stack *stack);

/* How many frames, from the leaf, it takes to reach a method that is not the framework's. */
uint32_t count_to_application(const struct frame *frames, uint32_t depth,
                              struct method_cache *cache);

#endif
