/* Decodes the names that the C#, Visual Basic and F# compilers generate for fields and types. */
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
    GENERATED_HIDDEN,  /* any other field that the compiler added */
};

struct generated_field {
    enum generated_role role;
    struct span name; /* as in the source, or as compiled if the source has none */
    uint32_t slot;    /* a hoisted local's index in the PDB's scopes, from one; zero in F# */
};

/* Classifies a field by its name. It also accepts the name of a local variable from a PDB. */
struct generated_field generated_field(struct span name);

/*
 * The same for a field of an F# state machine. F# gives those fields ordinary names, such as `pc`,
 * which have a special meaning only in such a type.
 */
struct generated_field generated_machine_field(struct span name);

/* Returns `total` for F#'s `total@9` or `total@12-3`, and an empty span for any other form. */
struct span generated_fsharp_stem(struct span name);

/* Returns 12 for F#'s `total@12-3`, and zero for any other form. */
uint32_t generated_fsharp_line(struct span name);

/*
 * Returns `Total` for C#'s `<Total>b__3_0`, if the letter is `kind`: b for a lambda, or g for a
 * local function. Otherwise it returns an empty span.
 */
struct span generated_csharp_owner(struct span name, char kind);

/* Whether the stem of a type's name is this method's name. A stem has hyphens for the dots. */
bool generated_stem_names(struct span stem, struct span name);

/* Returns `Total` for Visual Basic's `VB$StateMachine_17_Total`, and otherwise an empty span. */
struct span generated_basic_machine_stem(struct span type_name);

static inline bool generated_is_basic_closure(struct span type_name)
{
    return span_starts_with(type_name, "_Closure$__");
}

static inline bool generated_is_basic_lambda(struct span method_name)
{
    return span_starts_with(method_name, "_Lambda$__");
}

/*
 * Whether the method is named like a lambda, but is none in the source. Visual Basic makes one to
 * fit a method to a delegate of another shape. F# makes one from the rest of a long function, and
 * in a Debug build from each use of an inline function.
 */
bool generated_is_helper(struct span method_name);

#endif
