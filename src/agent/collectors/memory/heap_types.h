/* Describes each type in a snapshot when its first object is met, while it cannot be unloaded. */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_TYPES_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_TYPES_H

#include "agent/collectors/memory/heap_details.h"
#include "agent/core/clr.h"
#include "shared/format/format.h"

struct heap_type {
    uint32_t id;
    enum heap_form form;
    uint32_t state_offset; /* for HEAP_FORM_ASYNC */
    struct detail_layout details;
    bool is_continuation; /* if so, each object has to be asked for its type */
};

struct heap_type heap_types_find(ClassID type);
struct heap_type heap_types_of_continuation(ObjectID object, struct heap_type of_class);
void heap_types_clear(void);

#endif
