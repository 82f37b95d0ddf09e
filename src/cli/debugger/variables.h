/* A frame's arguments and locals, as the programmer wrote them. */
#ifndef CORSCOPE_CLI_DEBUGGER_VARIABLES_H
#define CORSCOPE_CLI_DEBUGGER_VARIABLES_H

#include "cli/debugger/frames.h"
#include "shared/values/holder.h"

struct variable {
    char *name;
    enum variable_part part;
    struct value value;
    enum reach reach;
    const char *missing; /* why it has no value, or NULL */
    uint64_t address;    /* of what a `ref` refers to */
    enum holding holding;
    bool is_from_closure;
    bool may_be_unset; /* a static whose class shows no sign of having been initialised */
};

#define OPTIMISED_AWAY "optimised away"

/* From the outcome of a call that gives a value. It has no name yet. */
struct variable variable_from(HRESULT status, ICorDebugValue *value);

/* By its place in the IL, in which `this` is first. */
struct variable variable_of_argument(const struct frame *frame, uint32_t index);

/* The exception that a thread is throwing or handling; a null reference if there is none. */
struct value exception_of(ICorDebugThread *thread);

/* An stb_ds array. */
struct variable *variables_of(const struct frame *frame);
void variables_free(struct variable *variables);

#endif
