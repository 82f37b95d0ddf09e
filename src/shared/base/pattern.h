/* Matches names against wildcard patterns as plain text. See also naming/name_pattern.h. */
#ifndef CORSCOPE_SHARED_BASE_PATTERN_H
#define CORSCOPE_SHARED_BASE_PATTERN_H

#include <stdbool.h>

/* `*` matches any run of characters, and nothing else is special. */
bool wildcard_matches(const char *pattern, const char *text);

/*
 * Whether a PATTERN from the command line matches a frame's name. `*` is a wildcard. As in C#, the
 * pattern may leave out leading qualifiers and generic arguments: `Cart.Total` matches
 * `Shop.Cart<int>.Total`. A parameter list selects among native overloads only, since the overloads
 * of a managed method share one frame.
 */
bool pattern_matches(const char *pattern, const char *name);

#endif
