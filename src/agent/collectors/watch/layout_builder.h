/* Works a type's layout out. Only on the thread that learns. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_BUILDER_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_BUILDER_H

#include "agent/collectors/watch/layout_cache.h"

/* Fills in one that is all zeros. What cannot be found out makes it FORM_UNKNOWN. */
void layout_make(struct type_layout *layout, ClassID id);

#endif
