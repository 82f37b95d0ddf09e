/* Builds C# names for types and methods from metadata alone. Lists are as in spelling.h. */
#ifndef CORSCOPE_SHARED_NAMING_DECLARED_H
#define CORSCOPE_SHARED_NAMING_DECLARED_H

#include "shared/naming/origin.h"

void declared_nesting(const struct metadata *metadata, uint32_t type, struct buffer *list);

/* Appends the names of a method's or a type's generic parameters. */
void declared_parameters(const struct metadata *metadata, uint32_t owner, struct buffer *list);

void declared_instance(struct definition named, struct buffer *out);

/* The same, without what only the IL tells about generated code. */
void declared_from_names(struct definition named, struct buffer *out);

/* These two show the names of the generic parameters in place of arguments, as in `List<T>`. */
void declared_type(const struct metadata *metadata, uint32_t type, struct buffer *out);
void declared_method(const struct metadata *metadata, uint32_t method, struct buffer *out);

#endif
