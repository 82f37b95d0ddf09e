/*
 * A snapshot of the heap. The runtime walks the heap at the end of a collection, and tells of it by
 * events or by callbacks. Either is passed on to here.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_WALK_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_WALK_H

#include "agent/collectors/memory/heap_objects.h"
#include "agent/core/client.h"

/*
 * Agent's thread only. It forces the collection, and returns once the snapshot has been sent or a
 * note says why not. `write_sites` is there if objects will have sites. With `at_will`, a CLI that
 * asks for the recording's end also ends the snapshot. With `with_texts`, the snapshot has the
 * start of each duplicated string.
 */
void heap_walk_take(struct client *client, void (*write_sites)(struct client *client), bool at_will,
                    bool with_texts);
void heap_walk_release(void);

/* The rest is for the collector's threads, inside the session. These bracket a full collection. */
void heap_walk_open(void);
void heap_walk_close(void);
bool heap_walk_is_open(void);

/* Call it for each part of any walk. Returns whether this is the one for the snapshot. */
bool heap_walk_wants_part(void);

/* As RootReferences2 describes it. Weak ones are left out. */
void heap_walk_root(ObjectID object, COR_PRF_GC_ROOT_KIND kind, COR_PRF_GC_ROOT_FLAGS flags,
                    uintptr_t id);
void heap_walk_dependent(ObjectID key, ObjectID value);
void heap_walk_object(const struct heap_object *object);

/* From the callbacks, in or out of a session. */
void heap_walk_suspension_started(void);
void heap_walk_suspension_ending(void);

#endif
