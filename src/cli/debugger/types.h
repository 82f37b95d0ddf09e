/* Builds the names and layouts of the debugged process's types, in the forms that `watch` uses. */
#ifndef CORSCOPE_CLI_DEBUGGER_TYPES_H
#define CORSCOPE_CLI_DEBUGGER_TYPES_H

#include "cli/debugger/assemblies.h"
#include "shared/values/type_layout.h"

struct type_definition {
    const struct assembly *assembly; /* NULL for an array, a pointer or a dynamic type */
    uint32_t token;
};

struct type_definition type_definition_of(ICorDebugType *type);
struct type_definition type_definition_of_layout(const struct type_layout *layout);
void type_add_name(ICorDebugType *type, struct buffer *out);

/* Returns NULL on failure. */
ICorDebugType *type_instantiate(struct type_definition definition, ICorDebugType **arguments,
                                size_t count);

/* These return an stb_ds array. The first drains the enumerator. */
ICorDebugType **type_list_take(ICorDebugTypeEnum *types);
ICorDebugType **type_arguments_of_layout(const struct type_layout *layout);
void type_list_free(ICorDebugType **list);

/* Appends the types' names as a list: see spelling.h. */
void type_list_spell(ICorDebugType *const *types, size_t count, struct buffer *list);

/* How to read a variable of this type. */
struct value_type type_of_variable(ICorDebugType *type);

/* Returns NULL if there is no object there. The layout's size excludes its first word. */
const struct type_layout *type_of_object(uint64_t address, uint64_t method_table);

/* Drops all cached layouts. Call it when a module unloads, since the runtime may reuse type ids. */
void types_forget(void);

#endif
