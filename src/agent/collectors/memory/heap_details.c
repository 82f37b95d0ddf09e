#include "agent/collectors/memory/heap_details.h"

#include "agent/async/method_table.h"
#include "shared/format/format.h"
#include "shared/image/members.h"

#define GENERIC "System.Collections.Generic"

enum { STATE_UNLOADING = 1 };

void heap_details_note_field(struct detail_layout *layout, const struct instance *owner,
                             struct span name, uint32_t offset)
{
    static const struct {
        const char *space;
        const char *type;
        const char *fields[DETAIL_FIELDS];
    } known[] = {
        {GENERIC, "List`1", {"_items", "_size"}},
        {GENERIC, "Stack`1", {"_array", "_size"}},
        {GENERIC, "Queue`1", {"_array", "_size"}},
        {GENERIC, "PriorityQueue`2", {"_nodes", "_size"}},
        {GENERIC, "Dictionary`2", {"_entries", "_count", "_freeCount"}},
        {GENERIC, "HashSet`1", {"_entries", "_count", "_freeCount"}},
        {"System.Runtime.Loader", "AssemblyLoadContext", {[DETAIL_STATE] = "_state"}},
    };
    const struct metadata *metadata = &owner->module->metadata;
    struct span assembly = metadata_assembly_name(metadata);
    /* We follow the array's field, so a type that only has the same name must not pass. */
    if (!span_is(assembly, "System.Private.CoreLib") && !span_is(assembly, "System.Collections"))
        return;
    for (size_t i = 0; i < COUNT_OF(known) && offset <= UINT16_MAX; i++) {
        for (size_t field = 0; field < DETAIL_FIELDS; field++) {
            if (known[i].fields[field] && span_is(name, known[i].fields[field]) &&
                metadata_type_is(metadata_type(metadata, owner->token), known[i].space,
                                 known[i].type))
                layout->offsets[field] = (uint16_t)offset;
        }
    }
}

static int64_t number_in(const struct detail_layout *layout, ObjectID object,
                         enum detail_field field)
{
    return layout->offsets[field] ? *(const int32_t *)(object + layout->offsets[field]) : 0;
}

bool heap_details_read(const struct detail_layout *layout, ObjectID object,
                       struct heap_detail_entry *entry)
{
    if (layout->offsets[DETAIL_STATE]) {
        entry->kind = HEAP_DETAIL_UNLOADING;
        return number_in(layout, object, DETAIL_STATE) == STATE_UNLOADING;
    }
    ObjectID array = *(const ObjectID *)(object + layout->offsets[DETAIL_ARRAY]);
    if (!array || !layout->offsets[DETAIL_COUNT])
        return false;
    int64_t capacity = *(const uint32_t *)(array + LENGTH_OFFSET);
    int64_t used =
        number_in(layout, object, DETAIL_COUNT) - number_in(layout, object, DETAIL_FREE_COUNT);
    /* A collection that has just doubled its array is half empty, and that is no fault. */
    if (used < 0 || used * 3 >= capacity)
        return false;
    /* An array's method table starts with the size of an element. The GC uses its lowest bits. */
    uint16_t element_size = *(const uint16_t *)(*(const ClassID *)array & ~(ClassID)7);
    entry->kind = HEAP_DETAIL_SPARE_BYTES;
    entry->value = (uint64_t)(capacity - used) * element_size;
    return true;
}
