/*
 * The true names of the structs in a type's fields.
 *
 * The runtime lays a field of type KeyValuePair<string, Order> out with a stand-in for each class
 * in it, and may never load the true type. So its name comes from the field's signature.
 */
#ifndef CORSCOPE_SHARED_VALUES_FIELD_TYPES_H
#define CORSCOPE_SHARED_VALUES_FIELD_TYPES_H

#include "shared/values/type_layout.h"

/* For a field that `owner` declares. Any layouts that this makes become the `layout`'s own. */
void field_take_true_type(struct type_layout *layout, const struct lineage_type *owner,
                          struct field *field);

#endif
