/* From signatures and the runtime's ids to how a value is read. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_TYPE_FINDER_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_TYPE_FINDER_H

#include "agent/collectors/watch/layout_cache.h"
#include "agent/naming/instance.h"
#include "shared/image/signature.h"

/* All of it is for the thread that learns. */
ClassID type_parent(ClassID id);
bool type_is_struct(ClassID id);
bool type_is_core(const struct instance *type, const char *namespace, const char *name);

/* ELEMENT_TYPE_END if it is none. */
CorElementType type_primitive(const struct instance *type);

struct value_type type_of_class(ClassID id);

/* For a field of `owner`, which is `mortal` if it can be unloaded. See values/field_types.h. */
struct value_type type_in_signature(const struct instance *owner, struct span type, bool mortal);

#endif
