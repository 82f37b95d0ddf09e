/*
 * Symbols for modules, assemblies and domains. The runtime can name one only between the end of its
 * loading and the start of its unloading, so its symbol is kept for the callbacks on either side.
 */
#ifndef CORSCOPE_AGENT_EVENTS_LOADER_NAMES_H
#define CORSCOPE_AGENT_EVENTS_LOADER_NAMES_H

#include <stdint.h>

enum loaded_kind { LOADED_DOMAIN, LOADED_ASSEMBLY, LOADED_MODULE };

enum loaded_stage {
    STAGE_COMING, /* the id may have been another's before */
    STAGE_THERE,
    STAGE_GONE,
};

/* For callbacks that may block. */
uint64_t loader_symbol(enum loaded_kind kind, uintptr_t id, enum loaded_stage stage);

/* No callback may be under way. */
void loader_names_clear(void);

#endif
