#ifndef CORSCOPE_SHARED_NAMING_RUNTIME_NAMES_H
#define CORSCOPE_SHARED_NAMING_RUNTIME_NAMES_H

#include "shared/base/buffer.h"
#include "shared/image/metadata.h"

/*
 * Respells in C# a type from the runtime's events, such as Shop.Box`1+Lid[System.Int32], with
 * either kind of bracket; or one of its methods. What cannot be parsed is kept as it is.
 */
void name_respell(struct span type_name, struct span method, struct buffer *out);

/*
 * Names a generated method after its origin, as the agent does. False, with nothing added, if it
 * has none, or if the token is of another method in this build of the assembly.
 */
bool name_respell_by_origin(const struct metadata *metadata, uint32_t token, struct span type_name,
                            struct span method, struct buffer *out);

/* As name_respell(), from UTF-16, in which a method follows its type after a NUL. */
void name_from_runtime(const uint16_t *units, size_t length, struct buffer *out);

#endif
