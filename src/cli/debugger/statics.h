/* Finds static fields and constants by name. */
#ifndef CORSCOPE_CLI_DEBUGGER_STATICS_H
#define CORSCOPE_CLI_DEBUGGER_STATICS_H

#include "cli/debugger/variables.h"
#include "shared/values/condition.h"

/* Searches the frame's type, its enclosing types, and their base types. */
bool statics_find_nearby(const struct frame *frame, struct span name, struct variable *found);

/*
 * Resolves a path that starts with a type's name, such as `Shop.Cart.Count.Value`. Returns how many
 * steps lead to the field, or zero. `frame` may be NULL.
 */
size_t statics_find_qualified(const struct frame *frame, const struct operand *path,
                              struct variable *found);

/* Reads a reference or a pointer of the frame's assembly, as the frame's thread has it. */
uint64_t statics_read_word(const struct frame *frame, const char *namespace, const char *class,
                           const char *name);

#endif
