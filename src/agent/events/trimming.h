/* Removes the frames that own_stack.h says to leave out from a stack walked inside a callback. */
#ifndef CORSCOPE_AGENT_EVENTS_TRIMMING_H
#define CORSCOPE_AGENT_EVENTS_TRIMMING_H

#include "agent/async/resumptions.h"
#include "agent/events/own_stack.h"
#include "agent/unwind/walk.h"

struct frame_place {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t fp_slot; /* where the callee had saved it, or zero */
};

/* Caches facts about methods, by an address in them. Only one walker may use it at a time. */
struct method_cache {
    struct cached_method {
        uintptr_t address;
        uint64_t load_time;
        FunctionID function;
        enum method_role { ROLE_UNKNOWN, ROLE_APPLICATION, ROLE_RUNTIME_HELPER, ROLE_LOCK } role;
        enum { AUTHOR_NOT_ASKED, AUTHOR_FRAMEWORK, AUTHOR_OTHER } author;
    } entries[256];
};

/*
 * Moves the frames that stay to the front, and returns their number. It corrects the resumptions'
 * counts of frames, and fills all of `stack` but the key and the labels. Without a cache it asks
 * the runtime nothing, and so drops only the agent's own frames from the leaf.
 */
uint32_t trim_stack(struct frame *frames, const struct frame_place *places, uint32_t depth,
                    struct method_cache *cache, struct resumptions *resumptions,
                    struct own_stack *stack);

/* Counts the frames from the leaf up to the first method that is not the framework's. */
uint32_t count_to_application(const struct frame *frames, uint32_t depth,
                              struct method_cache *cache);

#endif
