/*
 * What the agent keeps for a probed call. It is on the heap, so that a recursion needs little more
 * stack than without a probe. The IL copies numbers into it. Of other variables it gives the
 * address, since the garbage collector must be able to update them.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_FRAME_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_FRAME_H

#include "agent/collectors/watch/layout_cache.h"
#include "agent/collectors/watch/own_memory.h"
#include "agent/collectors/watch/site.h"

#include <sys/types.h>

/* A call from its start until it is shown. An async call moves from frame to frame. */
struct call {
    const struct site *origin; /* where it began */
    uint64_t start;
    uint64_t stack;
    pid_t thread;
    unsigned flags;
    bool captured;
    struct condition_memory memory;
    struct buffer variables; /* as in a RECORD_HIT */
};

struct probe_frame {
    uint64_t cookie;
    bool has_call;
    struct call call;
    uint64_t end;

    struct buffer missing_types;
    uint64_t request; /* the layout request that it waits for, or zero */
    unsigned layout_requests;

    /* For an async method. */
    struct probe_thread *stub_thread;
    struct probe_frame *outer_stub;
    bool has_stepped;
    uint32_t starts_task; /* the IL sets it: see fsharp_tasks.h */

    /* For operations.c. */
    bool is_admitted;
    bool is_listed;
    struct probe_frame *next;
    const uint8_t *machine;
    const uintptr_t *identity;
    ObjectHandleID handle;

    struct frame_slot {
        union {
            uint64_t number; /* see variable_is_number() */
            uint8_t *address;
        };
        ClassID type; /* only for a struct */
    } slots[];
};

/* The low bits of what a probe returns to the IL: see probes.h. */
enum { PROBE_AGAIN = 1, PROBE_WANTS_HANDLE = 2, PROBE_BITS = 3 };

enum reach frame_variable(struct probe_frame *frame, const struct site *site, uint32_t index,
                          struct value *value);

/* Visits a variable, or the variables inside a closure or state machine. False if `visit` was. */
bool frame_visit(struct probe_frame *frame, const struct site *site, uint32_t index,
                 variable_visitor *visit, void *context);

#endif
