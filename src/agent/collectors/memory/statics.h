/*
 * Static fields as roots. The collector knows them only as elements of pinned arrays, and the
 * runtime's event for them names no type, so they are looked up here. No type is loaded for that.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_STATICS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_STATICS_H

#include "agent/core/modules.h"
#include "agent/events/symbols.h"
#include "shared/base/cursor.h"

/* Before the collection, on the agent's thread. It lists those of the types that are loaded. */
void statics_list(void);

/* From that event. It stands in where the API has no answer. */
void statics_note(ObjectID object, struct text field);

/* While no object can move. For a struct, the object is its box; for an enum, it is none at all. */
typedef void statics_visitor(ObjectID object, struct span name, bool is_of_thread);
void statics_each(statics_visitor *visit);

void statics_clear(void);

#endif
