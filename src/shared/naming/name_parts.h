/*
 * Takes apart the name of a method or a type, however it is spelled: by C#, Visual Basic, F#, IL,
 * a stack trace, reflection or a report. web/name_parts.js does the same, step for step.
 */
#ifndef CORSCOPE_SHARED_NAMING_NAME_PARTS_H
#define CORSCOPE_SHARED_NAMING_NAME_PARTS_H

#include "shared/base/buffer.h"

/* What is between two dots. A type, or a whole name, is its first part. */
struct name_part {
    struct span word;
    struct name_part *next;
    struct name_part *arguments;
    unsigned arity;   /* from List`1, or from the arguments */
    bool is_operator; /* the word is its symbol */
    bool follows_gap; /* the compiler's name leaves out what comes before it */
    bool may_be_step; /* the {lambda} of an F# closure, which a step of `async {}` is named without
                       */

    /* These are of the whole type. */
    struct name_part *sibling; /* the next argument or parameter */
    unsigned arrays; /* reflection and C# write them in opposite orders, so counted only */
    unsigned commas;
    bool is_optional; /* a Nullable that was written with `?`, so perhaps no Nullable at all */
    bool by_reference;

    struct buffer respelled; /* has the words of the parts that took this one's place */
};

struct parsed_name {
    struct name_part *first; /* NULL if the text is no name */
    bool has_parameters;
    struct name_part *parameters;
    bool names_lambda; /* by the compiler's name for it, which tells it from its neighbours */
    struct name_part *all;
    size_t count;
};

/* The result points into `text`. */
struct parsed_name name_parse(const char *text);

/* For a name as reports have it, with nothing around it. A space there is part of a word. */
struct parsed_name name_parse_own(const char *text);
void parsed_name_free(struct parsed_name *name);

static inline struct name_part *name_last_part(const struct name_part *part)
{
    while (part->next)
        part = part->next;
    return (struct name_part *)part;
}

#endif
