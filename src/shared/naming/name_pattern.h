/*
 * Tests whether a name that the user typed or pasted matches a name from our reports. The user may
 * use any spelling that name_parts.h parses, and `*` as a wildcard. web/name_pattern.js must give
 * the same answers.
 */
#ifndef CORSCOPE_SHARED_NAMING_NAME_PATTERN_H
#define CORSCOPE_SHARED_NAMING_NAME_PATTERN_H

#include "shared/naming/name_parts.h"

/* What a generic parameter T stands for in the name from our reports. */
enum name_kind {
    NAME_OF_INSTANCE, /* reference types, which share their code: a sampled frame, or a type */
    NAME_AS_DECLARED, /* any type: a probed method, or one with a breakpoint */
};

/* A `{lambda}` without a number matches every lambda of its method, however deeply nested. */
bool name_matches(const char *pattern, const char *name, enum name_kind kind);

/* For a parsed pattern. It tries neither a plain-text match nor the name without its numbers. */
bool name_parts_match(const struct parsed_name *pattern, const char *name, enum name_kind kind);

/*
 * Whether a parameter type that the user typed matches one from a signature. The signature's type
 * has no namespace.
 */
bool name_parameter_matches(const struct name_part *typed, const struct name_part *declared,
                            bool is_value_type);

/* Whether the word looks like a generic parameter by convention: T, TKey or 'a. */
bool name_is_generic_parameter(const struct name_part *type);

/* Whether the text parses as a method's name, with or without pasted text around it. */
bool name_is_of_method(const char *text);

/* Whether the text is a source location, such as Cart.cs:42, rather than a method's name. */
bool name_is_of_line(const char *text);

#endif
