/*
 * What the agent's thread has learnt of a request and has not written yet. A sample can be written
 * only once we know how long its request took, and whether the request is to be kept.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_REQUEST_NOTES_H
#define CORSCOPE_AGENT_REQUESTS_REQUEST_NOTES_H

#include "shared/base/buffer.h"
#include "shared/rotation/definition_table.h"

/* Samples in a row that are alike. */
struct request_step {
    uint64_t time; /* these three as in struct recorded_request_sample */
    uint64_t weight;
    uint64_t length;
    uint32_t node;
    uint16_t call;
    uint8_t state;
    uint8_t reason;
    uint8_t flags;
};

struct call_count {
    uint32_t call;
    uint32_t count;
    uint32_t node; /* the stack of one of them, or zero */
};

struct request_notes {
    uint64_t key;
    uint64_t kept_id; /* zero until it has been written as a kept request */
    uint32_t route;
    struct trace_ids ids;
    struct buffer steps;
    struct buffer calls;
    uint16_t last_calls[2]; /* the latest first */
    uint64_t last_call_time;
    uint64_t paused_at_last_step; /* zero until it has had a step */
    bool was_finishing;
    bool is_adopted; /* we added it to the open requests ourselves */
    unsigned windows_unlisted;
};

/* Creates the notes if necessary. Returns NULL if memory has run out. */
struct request_notes *request_notes_get(uint64_t key);
struct request_notes *request_notes_find(uint64_t key);
void request_notes_remove(uint64_t key);

/* Removes those for which `visit` returns true. It may get the others twice. */
void request_notes_sweep(bool (*visit)(struct request_notes *notes));

/* Joins the step to an equal one that has just ended. */
void request_notes_add_step(struct request_notes *notes, struct request_step step);

void request_notes_add_call(struct request_notes *notes, uint16_t call, uint32_t node,
                            uint64_t time);

void request_notes_hold(struct definition_table *definitions);
void request_notes_clear(void);

#endif
