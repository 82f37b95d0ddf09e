/*
 * The static fields that the runtime's API does not list. Nothing enumerates the instantiations of
 * generic types, so we search the runtime's own memory for its descriptions of their fields.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_UNLISTED_STATICS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_UNLISTED_STATICS_H

#include "agent/collectors/memory/statics.h"

/* These are for statics.c, and have the same rules as its functions. */
void unlisted_statics_list(void);
void unlisted_statics_each(statics_visitor *visit);
void unlisted_statics_clear(void);

#endif
