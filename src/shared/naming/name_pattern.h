/*
 * Whether a name that the user typed or pasted means one of ours. It may be spelled in any way that
 * name_parts.h reads, and have `*` for a wildcard. web/name_pattern.js gives the same answers.
 */
#ifndef CORSCOPE_SHARED_NAMING_NAME_PATTERN_H
#define CORSCOPE_SHARED_NAMING_NAME_PATTERN_H

#include "shared/naming/name_parts.h"

/* What the T in one of our names stands for. */
enum name_kind {
    NAME_OF_INSTANCE, /* reference types, which share their code: a sampled frame, or a type */
    NAME_AS_DECLARED, /* any type: a probed method, or one with a breakpoint */
};

bool name_matches(const char *pattern, const char *name, enum name_kind kind);

/* The same for a pattern that is parsed already, but without trying it as literal text first. */
bool name_parts_match(const struct parsed_name *pattern, const char *name, enum name_kind kind);

/* Whether a type in a typed parameter list is one from a signature, which has no namespaces. */
bool name_parameter_matches(const struct name_part *typed, const struct name_part *declared,
                            bool is_value_type);

/* T, TKey or 'a, by convention. */
bool name_is_generic_parameter(const struct name_part *type);

/* Whether it reads as a method, however much was pasted with it. */
bool name_is_of_method(const char *text);

/* Whether the text ends in a line's number, as Cart.cs:42 does, rather than naming a method. */
bool name_is_of_line(const char *text);

#endif
