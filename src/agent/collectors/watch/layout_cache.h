/*
 * The layouts of the types that probes meet.
 *
 * The runtime tells an application's thread no layout outside a callback, and may start a
 * collection to find one. So a probe only looks here, and notes what is missing_types. It then lets
 * go of all objects, has another thread learn those types, and starts again.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_CACHE_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_CACHE_H

#include "agent/core/modules.h"
#include "shared/values/type_layout.h"

/* Never waits. If it is not known yet, returns NULL and adds the id to `missing_types`. */
const struct type_layout *layout_cache_find(ClassID id, struct buffer *missing_types);

/* Waits for a second at most, and frees the list. The caller must allow collections. */
void layout_cache_load(struct buffer *missing_types);

/* False while a layout request is overdue, or once learning has failed for good, so that no one
 * waits. */
bool layout_cache_can_load(void);

/* From the callback. */
void layout_cache_module_unloading(void);

/* Agent's thread only. */
bool layout_cache_start(void);
void layout_cache_stop(void);

/* For the thread that learns. NULL if there is no room. */
const struct type_layout *layout_cache_find_or_make(ClassID id);

#endif
