/* Lists a frame's arguments and locals, under the names that the programmer gave them. */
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
    uint64_t address;    /* for a `ref`, the address that it refers to */
    enum container_kind container_kind;
    bool is_from_closure;
    bool may_be_unset; /* a static whose class may not have been initialised yet */
};

#define OPTIMISED_AWAY "optimised away"

/* Makes a variable, without a name, from the result of an ICorDebug call that returns a value. */
struct variable variable_from(HRESULT status, ICorDebugValue *value);

/* `index` is the argument's number in IL, where `this` comes first. */
struct variable variable_of_argument(const struct frame *frame, uint32_t index);

/* The exception that a thread is throwing or handling; a null reference if there is none. */
struct value exception_of(ICorDebugThread *thread);

/* Returns an stb_ds array. */
struct variable *variables_of(const struct frame *frame);
void variables_free(struct variable *variables);

#endif
