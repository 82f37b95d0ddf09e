#ifndef CORSCOPE_SHARED_BASE_PATTERN_H
#define CORSCOPE_SHARED_BASE_PATTERN_H

#include <stdbool.h>

/* `*` matches any run of characters, and nothing else is special. */
bool wildcard_matches(const char *pattern, const char *text);

/*
 * Whether a PATTERN from the command line names a frame. `*` is a wildcard. As in C#, leading
 * qualifiers and generic arguments may be left out: `Cart.Total` names `Shop.Cart<int>.Total`.
 * A parameter list tells native overloads apart; a method's overloads share one frame.
 */
bool pattern_matches(const char *pattern, const char *name);

#endif
