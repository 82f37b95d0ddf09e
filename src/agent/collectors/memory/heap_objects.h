/* Writes a snapshot's objects, as docs/recording-format.md lays them out. One thread at a time. */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_OBJECTS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_OBJECTS_H

#include "agent/core/clr.h"

struct heap_object {
    ObjectID address;
    ClassID type;
    uint64_t size;
    bool refers; /* to any other */
    uint32_t site;
};

bool heap_objects_start(bool with_sites, bool with_texts);
void heap_objects_stop(void);

/* The object must not be able to move. */
void heap_objects_add(const struct heap_object *object);

/* Puts the rest. Returns how many objects there were. */
uint64_t heap_objects_finish(void);

#endif
