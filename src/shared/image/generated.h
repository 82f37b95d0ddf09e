/* What the names that the C#, Visual Basic and F# compilers make up say of a field or a type. */
#ifndef CORSCOPE_SHARED_IMAGE_GENERATED_H
#define CORSCOPE_SHARED_IMAGE_GENERATED_H

#include "shared/base/cursor.h"

enum generated_role {
    GENERATED_PLAIN,   /* an ordinary field, a captured variable, or a state machine's argument */
    GENERATED_THIS,    /* the object that the method was called on */
    GENERATED_HOISTED, /* a local that has to outlive an await or a yield */
    GENERATED_CLOSURE, /* an object whose fields are more of the method's variables */
    GENERATED_STATE,
    GENERATED_BUILDER, /* in F#, a struct that has the builder as its field MethodBuilder */
    GENERATED_AWAITER,
    GENERATED_CURRENT, /* what an iterator has yielded last */
    GENERATED_HIDDEN,  /* any other that is the compiler's own */
};

struct generated_field {
    enum generated_role role;
    struct span name; /* as in the source, or as compiled if the source has none */
    uint32_t slot;    /* a hoisted local's place in the PDB's scopes, from one; zero in F# */
};

/* Also for a local variable's name from a PDB. */
struct generated_field generated_field(struct span name);

/* F# gives the fields of a state machine ordinary names, which mean more only there. */
struct generated_field generated_machine_field(struct span name);

/* The `total` of F#'s `total@9` or `total@12-3`. Empty for a name of any other form. */
struct span generated_fsharp_stem(struct span name);

/* In the name of a type, the dots in that of a method are written as hyphens. */
bool generated_stem_names(struct span stem, struct span name);

/* The method in Visual Basic's `VB$StateMachine_17_Total`, or empty. */
struct span generated_basic_machine_stem(struct span type_name);

static inline bool generated_is_basic_closure(struct span type_name)
{
    return span_starts_with(type_name, "_Closure$__");
}

static inline bool generated_is_basic_lambda(struct span method_name)
{
    return span_starts_with(method_name, "_Lambda$__");
}

#endif
