/* What `print` and a breakpoint's condition take: paths and comparisons, as in `watch --when`. */
#ifndef CORSCOPE_CLI_DEBUGGER_EXPRESSIONS_H
#define CORSCOPE_CLI_DEBUGGER_EXPRESSIONS_H

#include "cli/debugger/variables.h"
#include "shared/values/condition.h"
#include "shared/values/encoder.h"

struct scope {
    ICorDebugThread *thread;   /* may be NULL */
    const struct frame *frame; /* so may this */
};

/* NULL after saying what is wrong with it. It points into the text. */
struct condition *expression_parse(const char *text);

/* A fault makes it false; the buffer then says which. */
bool expression_holds(const struct condition *condition, struct scope scope, struct buffer *fault);

/* Returns whether it rests on a variable of the frame. */
bool expression_print(const char *text, struct scope scope);

/* As `watch` shows it. */
void variable_add_text(const struct variable *variable, struct value_limits limits,
                       struct buffer *out);

#endif
