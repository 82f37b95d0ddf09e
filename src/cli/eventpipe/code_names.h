/* Learns from a trace's events what code is at which address. */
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
    struct generated_body *generated; /* a list tells of methods before it does of their modules */

    uint64_t unloads; /* an answer holds for as long as this stays the same */
    bool knows_all;   /* the trace began with the process, or has listed what was there */
    bool has_list;    /* the same, or at least of the methods on its stacks */
    bool has_gaps;
    struct payload payload;
};

/* Its texts last until the next event is taken. */
struct code_name {
    enum code_kind kind; /* CODE_UNKNOWN if nothing is known */
    const char *name;    /* NULL for native code without a symbol */
    const char *library; /* for native code */
    uint64_t module;     /* the runtime's id for it, or zero */
};

/* Give it every event, in order of time. */
void code_names_take(struct code_names *names, const struct trace_event *event);

/*
 * Events tell where a ReadyToRun method starts, but not where it ends. Unless `may_infer` such a
 * method stays unknown, since a list at the trace's end may yet give the exact answer.
 */
struct code_name code_names_find(const struct code_names *names, uint32_t pid, uint64_t address,
                                 bool may_infer);

/* A caller's address is that after its call, which may be the start of another method. */
static inline uint64_t stack_address(const struct event_stack *stack, size_t index)
{
    return stack->addresses[index] - (index > 0);
}

/* To read a trace again, knowing from the start what it lists at its end. */
void code_names_rewind(struct code_names *names);

void code_names_free(struct code_names *names);

/* As a frame, from the fields PREFIXNamespace and PREFIXName. Free it. */
char *method_in_fields(const struct code_names *names, uint32_t pid, struct payload *payload,
                       const char *prefix);

/* As a frame, from `void [Shop] Shop.Cart::Total(int32)`. NULL if it is not like that. Free it. */
char *method_in_signature(const char *signature);

#endif
