/* Converts the names of types and methods in the runtime's events to C# spelling. */
#ifndef CORSCOPE_SHARED_NAMING_RUNTIME_NAMES_H
#define CORSCOPE_SHARED_NAMING_RUNTIME_NAMES_H

#include "shared/base/buffer.h"
#include "shared/image/metadata.h"

/*
 * Respells a type such as Shop.Box`1+Lid[System.Int32], with square or angle brackets, or one of
 * its methods. It keeps a name that it cannot parse unchanged.
 */
void name_respell(struct span type_name, struct span method, struct buffer *out);

/*
 * Names a generated method after the method that it was written in, as the agent does. Returns
 * false, and appends nothing, if it has no such origin, or if the token denotes another method in
 * this build of the assembly.
 */
bool name_respell_by_origin(const struct metadata *metadata, uint32_t token, struct span type_name,
                            struct span method, struct buffer *out);

/* As name_respell(), from UTF-16 text in which a NUL separates the type from any method. */
void name_from_runtime(const uint16_t *units, size_t length, struct buffer *out);

#endif
