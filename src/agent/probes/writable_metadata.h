/*
 * Opens a module's metadata for adding to. The first time, the runtime would widen all columns of
 * its tables, and free the old tables while other threads read them without a lock. So we prevent
 * that. A heap that was under 64 KB then cannot grow past that size, and additions fail once it
 * has.
 */
#ifndef CORSCOPE_AGENT_PROBES_WRITABLE_METADATA_H
#define CORSCOPE_AGENT_PROBES_WRITABLE_METADATA_H

#include "agent/core/modules.h"

/* Returns NULL on failure. The caller releases the result. */
IMetaDataEmit *writable_metadata_open(const struct module *module);

/* Lets the runtime widen the tables, which is safe only while it is still loading the module. */
void writable_metadata_widen(const struct module *module);

#endif
