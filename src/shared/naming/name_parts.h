/*
 * Parses the name of a method or a type as C#, Visual Basic, F#, IL, a stack trace, reflection or a
 * report spells it. web/name_parts.js has the same algorithm, and the two must stay in step.
 */
#ifndef CORSCOPE_SHARED_NAMING_NAME_PARTS_H
#define CORSCOPE_SHARED_NAMING_NAME_PARTS_H

#include "shared/base/buffer.h"

/* One part of a dotted name. A pointer to the first part represents the whole name or type. */
struct name_part {
    struct span word;
    struct name_part *next;
    struct name_part *arguments;
    unsigned arity;   /* from List`1, or from the arguments */
    bool is_operator; /* the word is its symbol */
    bool follows_gap; /* the compiler's name omits some parts before this one */
    bool may_be_step; /* an F# closure's {lambda}, which our name for a step of `async {}` lacks */

    /* The remaining fields describe the whole type, and are set on its first part. */
    struct name_part *sibling; /* the next argument or parameter */
    unsigned arrays; /* only a count, since reflection and C# write ranks in opposite orders */
    unsigned commas;
    bool is_optional; /* written with `?`, which may mean Nullable or only annotate a class */
    bool by_reference;

    struct buffer respelled; /* owns the words of the parts that replaced this one */
};

struct parsed_name {
    struct name_part *first; /* NULL if the text is no name */
    bool has_parameters;
    struct name_part *parameters;
    bool names_lambda; /* it has the compiler's name for a lambda, which identifies a single one */
    struct name_part *all;
    size_t count;
};

/* The result points into `text`. */
struct parsed_name name_parse(const char *text);

/* Parses a bare name as our reports print it. A space in it is part of a word. */
struct parsed_name name_parse_own(const char *text);
void parsed_name_free(struct parsed_name *name);

static inline struct name_part *name_last_part(const struct name_part *part)
{
    while (part->next)
        part = part->next;
    return (struct name_part *)part;
}

#endif
