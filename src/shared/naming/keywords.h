/* Maps the languages' keywords to framework types, and operator symbols to method names. */
#ifndef CORSCOPE_SHARED_NAMING_KEYWORDS_H
#define CORSCOPE_SHARED_NAMING_KEYWORDS_H

#include "shared/base/cursor.h"

/* Returns C#'s keyword for a type, such as `int` for `System.Int32`, or NULL. */
const char *keyword_of_type(struct span full_name);

/* Returns `Int32` for `int`, `Integer` or `int32`. Any other word comes back unchanged. */
struct span keyword_expand(struct span word);

/* Whether the word names a built-in value type, in any language. */
bool keyword_is_value_type(struct span word);

/* Whether the symbol denotes this operator method, as `+` denotes `op_Addition`. */
bool operator_names(struct span symbol, struct span method);

#endif
