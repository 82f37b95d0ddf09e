/* The names that metadata declares, in C# spelling. Lists are those of spelling.h. */
#ifndef CORSCOPE_SHARED_NAMING_DECLARED_H
#define CORSCOPE_SHARED_NAMING_DECLARED_H

#include "shared/naming/origin.h"

void declared_nesting(const struct metadata *metadata, uint32_t type, struct buffer *list);

/* A method's or a type's generic parameters, by name. */
void declared_parameters(const struct metadata *metadata, uint32_t owner, struct buffer *list);

void declared_instance(struct definition named, struct buffer *out);

/* These two have the names of generic parameters for arguments. */
void declared_type(const struct metadata *metadata, uint32_t type, struct buffer *out);
void declared_method(const struct metadata *metadata, uint32_t method, struct buffer *out);

#endif
