/*
 * The layouts of the types that probes have read. All clients share them.
 *
 * Outside a callback, the runtime does not give a layout to an application's thread, and it may
 * start a garbage collection to load a type. So a probe only looks layouts up here, and lists the
 * types that are missing. It then drops its object pointers, waits for a helper thread to load
 * those layouts, and tries again.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_CACHE_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_CACHE_H

#include "agent/core/modules.h"
#include "shared/values/type_layout.h"

/* Never waits. If the layout is not loaded yet, returns NULL and adds the id to `missing_types`. */
const struct type_layout *layout_cache_find(ClassID id, struct buffer *missing_types);

/* Waits for a second at most, and frees the list. The caller must allow garbage collections. */
void layout_cache_load(struct buffer *missing_types);

/* False while a load is overdue, or once loading has failed for good. Probes then do not wait. */
bool layout_cache_can_load(void);

/* The runtime's callback calls this. */
void layout_cache_module_unloading(void);

/*
 * Agent's thread only. Stopping lets no further load begin. The cache can be freed once every
 * thread that was inside IN_SESSION at that time has left, or else be started again.
 */
bool layout_cache_start(void);
void layout_cache_stop(void);
void layout_cache_free(void);

/* Only for the thread that loads layouts. Returns NULL if the cache is full. */
const struct type_layout *layout_cache_find_or_make(ClassID id);

#endif
