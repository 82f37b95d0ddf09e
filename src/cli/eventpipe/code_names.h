/* Builds a map from addresses to method names, out of a trace's events. */
#ifndef CORSCOPE_CLI_EVENTPIPE_CODE_NAMES_H
#define CORSCOPE_CLI_EVENTPIPE_CODE_NAMES_H

#include "cli/eventpipe/payload.h"
#include "cli/recording/assembly_files.h"
#include "shared/base/idmap.h"
#include "shared/format/format.h"

/* All zeros is an empty one. */
struct code_names {
    struct idmap pages;
    struct named_mapping *mappings;
    struct assembly_files assemblies;
    /* Bodies to rename later, since a rundown lists methods before their modules. */
    struct generated_body *generated;

    uint64_t unloads; /* a lookup's result stays valid until this count changes */
    bool knows_all;   /* the trace began with the process, or has a full rundown */
    bool has_list;    /* the same, or it lists at least the methods on its stacks */
    bool has_gaps;
    struct payload payload;
};

/* Its strings stay valid until the next call of code_names_take(). */
struct code_name {
    enum code_kind kind; /* CODE_UNKNOWN if nothing is known */
    const char *name;    /* NULL for native code without a symbol */
    const char *library; /* for native code */
    uint64_t module;     /* the runtime's id for it, or zero */
};

/* Call it with every event, in time order. */
void code_names_take(struct code_names *names, const struct trace_event *event);

/*
 * Events give a ReadyToRun method's start, but not its end. Such a method stays unknown unless
 * `may_infer` is set, since a rundown at the end of the trace may still give the exact range.
 */
struct code_name code_names_find(const struct code_names *names, uint32_t pid, uint64_t address,
                                 bool may_infer);

/*
 * A caller's address is a return address, which may be the start of another method, so we subtract
 * one.
 */
static inline uint64_t stack_address(const struct event_stack *stack, size_t index)
{
    return stack->addresses[index] - (index > 0);
}

/* Prepares for a second pass over the trace, and keeps what the rundown at its end told us. */
void code_names_rewind(struct code_names *names);

void code_names_free(struct code_names *names);

/* Returns a frame's name from the fields PREFIXNamespace and PREFIXName. The caller frees it. */
char *method_in_fields(const struct code_names *names, uint32_t pid, struct payload *payload,
                       const char *prefix);

/*
 * Returns a frame's name from text like `void [Shop] Shop.Cart::Total(int32)`, or NULL for any
 * other form. The caller frees it.
 */
char *method_in_signature(const char *signature);

#endif
