/*
 * Tells the lambdas of one method apart. `Cart.Total.{lambda#2}` is the second lambda in Total, and
 * `Cart.Total.{lambda#2}.{lambda#1}` is the first one inside that. A method's only lambda has no
 * number. Overloads share a name, so the count runs on from one overload to the next.
 */
#ifndef CORSCOPE_SHARED_NAMING_LAMBDA_NUMBERS_H
#define CORSCOPE_SHARED_NAMING_LAMBDA_NUMBERS_H

#include "shared/base/buffer.h"
#include "shared/image/metadata.h"

/*
 * Appends the end of a lambda's name, from its first dot on. `type` and `method` are the lambda or
 * its state machine, and `method` may be zero. `written` is the method that contains the lambda.
 * Without metadata from metadata_open_image(), this appends no number.
 */
void lambda_spell(const struct metadata *metadata, uint32_t written, uint32_t type, uint32_t method,
                  struct buffer *out);

/* For a C# lambda or its state machine, returns the method that contains it. Otherwise zero. */
uint32_t lambda_csharp_origin(const struct metadata *metadata, uint32_t type, uint32_t method);

/*
 * Appends a name with a plain `{lambda}` in place of each numbered one, or of each run of them.
 * Returns false, and appends nothing, if the name has no numbered lambda.
 */
bool lambda_numbers_remove(const char *name, struct buffer *out);

#endif
