/* Undoing frames of native code by its .eh_frame. Signal-safe. */
#ifndef CORSCOPE_AGENT_UNWIND_NATIVE_H
#define CORSCOPE_AGENT_UNWIND_NATIVE_H

#include "agent/unwind/eh_frame.h"

/* Rules by address, since the same calls recur in every sample. For one walker at a time. */
struct rule_cache {
    struct cached_rules {
        const struct library *library;
        uintptr_t address;
        struct frame_rules rules;
    } entries[512];
};

/* `address` is within the running instruction or the call. */
enum step native_step(struct unwinder *unwinder, const struct library *library, uintptr_t address,
                      struct rule_cache *cache);

#endif
