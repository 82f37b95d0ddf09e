/* The closures and state machines into which the compiler moves variables. */
#ifndef CORSCOPE_SHARED_VALUES_HOLDER_H
#define CORSCOPE_SHARED_VALUES_HOLDER_H

#include "shared/values/encoding.h"
#include "shared/values/value.h"

enum holding { HOLDS_NOTHING, HOLDS_CAPTURED, HOLDS_HOISTED };

/* By the name in metadata, by which all of F#'s count as closures. */
enum holding holding_of(struct span type_name);

typedef bool variable_visitor(void *context, enum variable_part part, const char *name,
                              struct value value, enum reach reach);

struct holder_visit {
    const struct value_source *source;
    uint64_t hoisted_in_scope; /* see pdb_hoisted_locals() */
    variable_visitor *visitor;
    void *context;
};

/* False if a visit was, which is then the last. */
bool holder_visit(const struct holder_visit *visit, struct value holder, enum holding holding);

#endif
