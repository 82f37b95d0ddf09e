/* The short names that languages have for the framework's types, and their operators' symbols. */
#ifndef CORSCOPE_SHARED_NAMING_KEYWORDS_H
#define CORSCOPE_SHARED_NAMING_KEYWORDS_H

#include "shared/base/cursor.h"

/* C#'s `int` for `System.Int32`, or NULL. */
const char *keyword_of_type(struct span full_name);

/* `Int32` for `int`, `Integer` or `int32`. Any other word comes back as it is. */
struct span keyword_expand(struct span word);

/* Whether the word names a built-in value type, in any language. */
bool keyword_is_value_type(struct span word);

/* Whether `+` is written for a method such as `op_Addition`. */
bool operator_names(struct span symbol, struct span method);

#endif
