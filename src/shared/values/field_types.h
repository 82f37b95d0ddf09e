/*
 * Recovers the exact type names of struct fields.
 *
 * The runtime lays out a field of type KeyValuePair<string, Order> with a placeholder for each
 * class argument, and may never load the exact type. So we build the name from the field's
 * signature.
 */
#ifndef CORSCOPE_SHARED_VALUES_FIELD_TYPES_H
#define CORSCOPE_SHARED_VALUES_FIELD_TYPES_H

#include "shared/values/type_layout.h"

/* Corrects the type of a field that `owner` declares. `layout` owns any new layouts. */
void field_take_true_type(struct type_layout *layout, const struct hierarchy_type *owner,
                          struct field *field);

#endif
