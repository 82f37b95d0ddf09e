/* A watched method or line, and the variables that its probe can see. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_SITE_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_SITE_H

#include "agent/probes/rewriter.h"
#include "shared/format/watch_protocol.h"
#include "shared/values/condition.h"
#include "shared/values/holder.h"

enum site_kind {
    SITE_METHOD,
    SITE_ASYNC, /* the stub of an async method, which starts an operation */
    SITE_STEP,  /* its state machine's MoveNext, which completes it; see first_step.h */
    SITE_LINE,
};

/* Every site's variables start with these. Those that it does not use are ELEMENT_TYPE_END. */
enum {
    VARIABLE_RESULT,
    VARIABLE_EXCEPTION,
    VARIABLE_MACHINE,
    VARIABLE_IDENTITY, /* for operations.h */
    FIRST_NAMED_VARIABLE,
};

struct variable {
    struct buffer name;
    enum variable_part part;
    enum container_kind holds;
    enum { FROM_NOWHERE, FROM_ARGUMENT, FROM_LOCAL, FROM_MACHINE, FROM_NEW_CLOSURE } source;
    uint16_t index;
    struct buffer type;     /* its signature, without `ref` */
    CorElementType element; /* see type_element() */
    bool by_reference;
    bool is_read_at_end; /* it has no value until the call ends */
    bool is_shown_again; /* the method may assign it */
};

/* The IL copies such a variable's value to the frame, instead of its address. */
static inline bool variable_is_number(const struct variable *variable)
{
    return !variable->by_reference && variable->source != FROM_MACHINE &&
           variable->element != ELEMENT_TYPE_END && variable->element != ELEMENT_TYPE_OBJECT &&
           variable->element != ELEMENT_TYPE_VALUETYPE;
}

/* In `roots`: the condition's name must be looked for inside a closure or state machine. */
enum { ROOT_IN_HOLDER = -1 };

struct site {
    enum site_kind kind;
    struct watcher *watcher;
    const struct module *module;
    mdMethodDef method;
    uint64_t cookie;
    struct buffer name;
    struct latencies *latencies;
    bool may_miss_calls; /* see probes/unreached.h */
    bool can_suspend;    /* as in the rewriter */
    bool can_change;     /* reading its arguments later could show something else */

    struct buffer file; /* these five are for a line */
    uint32_t line;
    uint32_t il_offset;
    uint32_t closure_made_at; /* zero, or as in image/captures.h */
    uint64_t hoisted_in_scope;

    mdMethodDef stub; /* these two are for a step */
    struct buffer completions;
    struct buffer task_starts; /* these two are for fsharp_tasks.h */
    bool is_shared_step;
    int roots[2 * MAX_CONDITION_NODES];
    uint32_t variable_count;
    struct variable *variables;
};

/* The arguments of such a site can be read only at the start of a call. */
static inline bool site_is_async(const struct site *site)
{
    return site->kind == SITE_ASYNC || site->kind == SITE_STEP ||
           (site->kind == SITE_METHOD && site->can_suspend);
}

/* A call by which a step tells its builder that the operation is over. */
struct completion {
    uint32_t offset;
    bool failed;
};

struct found_line;

/* These return NULL if memory runs out. The rewriter must be open, and gets any error. */
struct site *site_of_method(struct rewriter *rewriter);
struct site *site_of_step(struct rewriter *rewriter, const struct site *stub);
struct site *site_of_shared_step(struct rewriter *rewriter);
struct site *site_of_line(struct rewriter *rewriter, const struct found_line *line);
void site_free(struct site *site);

/* The MoveNext that completes the method's task, if that can be followed. */
mdMethodDef site_step_of(const struct module *module, mdMethodDef method);

/* Finds the variables that the condition names, or says `why` not. `step` may be NULL. */
bool site_bind(struct site *site, struct site *step, const struct condition *condition,
               struct buffer *why);

#endif
