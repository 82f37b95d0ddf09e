/* Lists the variables that a compiler has moved into a closure or a state machine. */
#ifndef CORSCOPE_SHARED_VALUES_HOLDER_H
#define CORSCOPE_SHARED_VALUES_HOLDER_H

#include "shared/values/encoding.h"
#include "shared/values/value.h"

enum container_kind { HOLDS_NOTHING, HOLDS_CAPTURED, HOLDS_HOISTED };

/* Classifies a type by its name in metadata. By name, F#'s state machines count as closures. */
enum container_kind container_kind_of(struct span type_name);

typedef bool variable_visitor(void *context, enum variable_part part, const char *name,
                              struct value value, enum reach reach);

struct holder_visit {
    const struct value_source *source;
    uint64_t hoisted_in_scope; /* see pdb_hoisted_locals() */
    variable_visitor *visitor;
    void *context;
};

/* Calls the visitor for each variable. Stops and returns false as soon as the visitor does. */
bool holder_visit(const struct holder_visit *visit, struct value holder,
                  enum container_kind container_kind);

#endif
