/* Works out a type's layout. Only the thread that loads layouts may do this. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_BUILDER_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_BUILDER_H

#include "agent/collectors/watch/layout_cache.h"

/* Fills in a zeroed layout. Its form is FORM_UNKNOWN if the runtime cannot describe the type. */
void layout_make(struct type_layout *layout, ClassID id);

#endif
