/* Prints what values/encoding.h describes. Each takes one value, and fails the cursor on a bad one.
 */
#ifndef CORSCOPE_CLI_EXPORT_VALUES_H
#define CORSCOPE_CLI_EXPORT_VALUES_H

#include "shared/base/buffer.h"

/* Much as it would be written in C#. It is safe for a terminal. */
void value_add_text(struct cursor *c, struct buffer *out);

void value_add_json(struct cursor *c, struct buffer *out);

#endif
