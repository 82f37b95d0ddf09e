/* Works out how to read a value, from a signature or from the runtime's id for its type. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_TYPE_FINDER_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_TYPE_FINDER_H

#include "agent/collectors/watch/layout_cache.h"
#include "agent/naming/instance.h"
#include "shared/image/signature.h"

/*
 * These call the runtime, so probes may not use them. The first returns ELEMENT_TYPE_END if the
 * type is not a primitive.
 */
CorElementType type_primitive(const struct instance *type);

struct value_type type_of_class(ClassID id);

/*
 * For a field of `owner`, which is `collectible` if it can be unloaded. See values/field_types.h.
 */
struct value_type type_in_signature(const struct instance *owner, struct span type,
                                    bool collectible);

#endif
