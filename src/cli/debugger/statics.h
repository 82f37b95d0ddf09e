/* Static fields and constants, by name. */
#ifndef CORSCOPE_CLI_DEBUGGER_STATICS_H
#define CORSCOPE_CLI_DEBUGGER_STATICS_H

#include "cli/debugger/variables.h"
#include "shared/values/condition.h"

/* Of the frame's type, the types around it, and their bases. */
bool statics_find_nearby(const struct frame *frame, struct span name, struct variable *found);

/*
 * For a path that starts with a type's name, such as `Shop.Cart.Count.Value`. Returns how many
 * steps lead to the field, or zero. The frame may be NULL.
 */
size_t statics_find_qualified(const struct frame *frame, const struct operand *path,
                              struct variable *found);

#endif
