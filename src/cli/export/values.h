/*
 * Prints values in the encoding of values/encoding.h. Each function reads one value, and fails the
 * cursor if that is malformed.
 */
#ifndef CORSCOPE_CLI_EXPORT_VALUES_H
#define CORSCOPE_CLI_EXPORT_VALUES_H

#include "shared/base/buffer.h"

/* Prints the value much as C# would write it, with control characters escaped. */
void value_add_text(struct cursor *c, struct buffer *out);

void value_add_json(struct cursor *c, struct buffer *out);

#endif
