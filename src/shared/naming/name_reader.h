/*
 * The parser state behind name_parse(). name_types.c parses words and types, and name_parts.c
 * parses the text around them.
 */
#ifndef CORSCOPE_SHARED_NAMING_NAME_READER_H
#define CORSCOPE_SHARED_NAMING_NAME_READER_H

#include "shared/naming/name_parts.h"

enum { MAX_NAME_DEPTH = 48 };

struct name_reader {
    const char *at;
    struct parsed_name *name;
    size_t most_parts;  /* parsing fails past this; spare parts let the pending calls return */
    unsigned depth;     /* of types within types; the name itself is at one */
    bool is_from_trace; /* if so, a space may be part of a name, as F# allows */
    bool is_respelled;
    bool failed;
};

static inline bool name_take(struct name_reader *r, const char *text)
{
    bool found = strncmp(r->at, text, strlen(text)) == 0;
    r->at += found ? strlen(text) : 0;
    return found;
}

static inline void name_skip_spaces(struct name_reader *r)
{
    r->at += strspn(r->at, " \t");
}

static inline void name_fail(struct name_reader *r)
{
    r->failed = true;
    r->at = "";
}

struct name_part *name_new_part(struct name_reader *r, struct span word);

/* Skips to the first character in `ends` that is outside any brackets. */
void name_skip_to(struct name_reader *r, const char *ends);

/*
 * Never returns NULL. Set `may_be_postfix` to accept F#'s `int list`, which is safe only where no
 * variable's name can follow the type.
 */
struct name_part *name_read_type(struct name_reader *r, bool may_be_postfix);

/* Call it after the opening parenthesis. It consumes the closing one. */
struct name_part *name_read_parameters(struct name_reader *r);

/* Replaces compiler-generated parts with the names that our reports use for them. */
struct name_part *name_respell_parts(struct name_reader *r, struct name_part *first);

#endif
