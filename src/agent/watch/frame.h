/*
 * What a probed method keeps on its own stack, and hands to the agent. Its variables are copied to
 * new locals first: the collector keeps those up to date, and the method's own stay in registers.
 */
#ifndef CORSCOPE_AGENT_WATCH_FRAME_H
#define CORSCOPE_AGENT_WATCH_FRAME_H

#include "agent/watch/own_memory.h"
#include "agent/watch/shapes.h"
#include "agent/watch/site.h"

#include <sys/types.h>

/* A call from its start until it is shown. An async one moves from frame to frame. */
struct call {
    uint64_t start;
    uint64_t stack;
    pid_t thread;
    unsigned flags;
    bool captured;
    struct condition_memory memory;
    struct buffer variables; /* as in a RECORD_HIT */
};

struct probe_frame {
    /* The IL sets these two, the second to zero. It calls on the way out only if `open`. */
    uint64_t cookie;
    _Alignas(uint64_t) struct {
        bool open;
        uint8_t lessons;
        bool listed;
    } state;

    struct call call;
    uint64_t end;
    struct buffer lacking;

    /* For operations.c. */
    struct probe_frame *next;
    const uint8_t *machine;
    const uintptr_t *identity;

    struct frame_slot {
        uint8_t *address;
        ClassID type; /* unless the signature is enough */
    } slots[];
};

/* What the IL is to do after a probe: go on, or first do this for it and call it again. */
enum probe_answer { PROBE_DONE, PROBE_NEEDS_HELP };

enum reach frame_variable(struct probe_frame *frame, const struct site *site, uint32_t index,
                          struct value *value);

/* Visits a variable; or those in it, if it is one of the compiler's. False if a visit was. */
bool frame_visit(struct probe_frame *frame, const struct site *site, uint32_t index,
                 variable_visitor *visit, void *context);

#endif
