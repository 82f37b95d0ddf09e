/* Works out the exact size of a struct, where the runtime reports it rounded up to whole words. */
#ifndef CORSCOPE_SHARED_VALUES_STRUCT_SIZE_H
#define CORSCOPE_SHARED_VALUES_STRUCT_SIZE_H

#include "shared/values/type_layout.h"

/* Returns the distance between two elements of this type in an array, or zero if it is unknown. */
uint32_t value_type_stride(struct value_type type);

/* The size that a struct's metadata states, as a fixed buffer's does. Zero if it states none. */
uint32_t struct_stated_size(const struct type_layout *layout);

#endif
