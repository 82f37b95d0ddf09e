/*
 * Symbols for modules, assemblies and domains. The runtime can name one only between the end of its
 * loading and the start of its unloading, so we keep its symbol for the callbacks before and after
 * that.
 */
#ifndef CORSCOPE_AGENT_EVENTS_LOADER_NAMES_H
#define CORSCOPE_AGENT_EVENTS_LOADER_NAMES_H

#include <stdint.h>

enum loaded_kind { LOADED_DOMAIN, LOADED_ASSEMBLY, LOADED_MODULE };

enum loaded_stage {
    STAGE_COMING, /* the runtime may have reused the id */
    STAGE_THERE,
    STAGE_GONE,
};

/* Only callbacks that may block can call it. */
uint64_t loader_symbol(enum loaded_kind kind, uintptr_t id, enum loaded_stage stage);

/* No callback may be under way. */
void loader_names_clear(void);

#endif
