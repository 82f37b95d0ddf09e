/*
 * Evaluates the expressions of `print` and of breakpoint conditions. They are paths and
 * comparisons, as in `watch --when`.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_EXPRESSIONS_H
#define CORSCOPE_CLI_DEBUGGER_EXPRESSIONS_H

#include "cli/debugger/variables.h"
#include "shared/values/condition.h"
#include "shared/values/encoder.h"

struct scope {
    ICorDebugThread *thread;   /* may be NULL */
    const struct frame *frame; /* may be NULL */
};

/* Prints the error and returns NULL if the text is invalid. The result points into `text`. */
struct condition *expression_parse(const char *text);

/* If evaluation fails, returns false and writes the reason to `fault`. */
bool expression_holds(const struct condition *condition, struct scope scope, struct buffer *fault);

/* Prints the value. Returns whether the expression uses a variable of the frame. */
bool expression_print(const char *text, struct scope scope);

/* Appends the value as `watch` would show it. */
void variable_add_text(const struct variable *variable, struct value_limits limits,
                       struct buffer *out);

#endif
