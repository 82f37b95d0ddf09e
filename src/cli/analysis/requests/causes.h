/* Says in the user's terms what a sample of a request was doing, and at which line of their code.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_REQUESTS_CAUSES_H
#define CORSCOPE_CLI_ANALYSIS_REQUESTS_CAUSES_H

#include "cli/analysis/stack_mapper.h"

/* The columns that a route's time is divided into. */
enum time_part {
    TIME_RUNNING,
    TIME_DATABASE,
    TIME_HTTP,
    TIME_AWAITING,
    TIME_BLOCKED,
    TIME_QUEUED,
    TIME_GC,
    TIME_NOT_SEEN,
    TIME_PARTS
};

struct cause_kind {
    const char *key;    /* in JSON, which scripts rely on */
    const char *frame;  /* what a stack has above its state, in brackets; may be NULL */
    const char *phrase; /* such as "awaiting a delay"; a call's name follows it */
    enum time_part part;
};

struct cause {
    const struct cause_kind *kind;
    const char *call;   /* a statement or an HTTP call; empty if there is none or it is not known */
    const char *site;   /* the user's method with its line; empty if the stack has no such method */
    const char *method; /* the same without the line */
    char *what;         /* the phrase and the call */
    char *frame;        /* NULL if the kind has none */
};

struct causes {
    const struct recorded_process *process;
    struct selection by_line;
    struct profile frames;
    struct stack_mapper mapper;
    struct idmap by_sample;
    struct cause *all;
    struct cause_index {
        char *key;
        uint32_t value;
    } * index;
};

/* It must not move afterwards. */
void causes_init(struct causes *causes, const struct recorded_process *process);
void causes_free(struct causes *causes);

/* Returns an index into `all`. Samples that read the same to the user get the same one. */
uint32_t causes_find(struct causes *causes, const struct recorded_request_sample *sample);

/* The leaf of a stack in this state, such as `[awaiting]`. */
const char *request_state_frame(enum request_state state);

#endif
