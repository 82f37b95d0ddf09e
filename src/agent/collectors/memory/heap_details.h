/*
 * Reads the few numbers inside objects that the checks of a snapshot need: how full a collection
 * is, and whether a load context was told to unload.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_DETAILS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_DETAILS_H

#include "agent/collectors/watch/type_finder.h"
#include "shared/format/records.h"

enum detail_field { DETAIL_ARRAY, DETAIL_COUNT, DETAIL_FREE_COUNT, DETAIL_STATE, DETAIL_FIELDS };

/* The offsets of those fields in one type. Each is zero if the type has no such field. */
struct detail_layout {
    uint16_t offsets[DETAIL_FIELDS];
};

/* Call this for each field of a type and of its base types. */
void heap_details_note_field(struct detail_layout *layout, const struct instance *owner,
                             struct span name, uint32_t offset);

static inline bool heap_details_apply(const struct detail_layout *layout)
{
    return layout->offsets[DETAIL_ARRAY] || layout->offsets[DETAIL_STATE];
}

/* Fills in the entry's kind and value. Returns false if there is nothing to say. */
bool heap_details_read(const struct detail_layout *layout, ObjectID object,
                       struct heap_detail_entry *entry);

#endif
