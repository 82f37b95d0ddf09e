/* What the two halves of name_parse() share: that for words and types, and that for the rest. */
#ifndef CORSCOPE_SHARED_NAMING_NAME_READER_H
#define CORSCOPE_SHARED_NAMING_NAME_READER_H

#include "shared/naming/name_parts.h"

enum { MAX_NAME_DEPTH = 48 };

struct name_reader {
    const char *at;
    struct parsed_name *name;
    size_t most_parts;  /* past this it fails, with room for some more while the calls return */
    unsigned depth;     /* of types within types; the name itself is at one */
    bool is_from_trace; /* where a space may be part of a name, as F# allows */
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

/* Up to one of `ends` that is outside any brackets. */
void name_skip_to(struct name_reader *r, const char *ends);

/* Never NULL. F#'s `int list` is a type only where a name cannot follow a type. */
struct name_part *name_read_type(struct name_reader *r, bool may_be_postfix);

/* After the opening parenthesis, and with the closing one. */
struct name_part *name_read_parameters(struct name_reader *r);

/* Replaces what a compiler made up with what a report calls it. */
struct name_part *name_respell_parts(struct name_reader *r, struct name_part *first);

#endif
