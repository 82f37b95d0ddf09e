/* The sizes of structs, where the runtime tells them only in whole words. */
#ifndef CORSCOPE_SHARED_VALUES_STRUCT_SIZE_H
#define CORSCOPE_SHARED_VALUES_STRUCT_SIZE_H

#include "shared/values/type_layout.h"

/* How far apart two of them lie in an array. Zero if that cannot be told. */
uint32_t value_type_stride(struct value_type type);

/* The size that a struct's metadata states, as a fixed buffer's does. Zero if it states none. */
uint32_t struct_stated_size(const struct type_layout *layout);

#endif
