/* The offsets are those of MethodTable and EEClass in the runtime's vm folder, in .NET 6 to 11. */
#include "agent/async/method_table.h"

#include "agent/core/module_index.h"

enum {
    SIZE_OFFSET = 4,
    PARENT_OFFSET = 16,
    MODULE_OFFSET = 24,
    /*
     * The type's EEClass or, with a tag, the method table of the instantiation whose code it
     * shares.
     */
    CLASS_OFFSET = 40,
    SHARED_TAGS = 3,
    CLASS_OWNER_OFFSET = 16,
};

ClassID method_table_of(struct heap_reader *reader, ObjectID object)
{
    return object ? heap_peek(reader, object) : 0;
}

ClassID method_table_parent(struct heap_reader *reader, ClassID type)
{
    return heap_peek(reader, type + PARENT_OFFSET);
}

uint32_t method_table_object_size(struct heap_reader *reader, ClassID type)
{
    return (uint32_t)(heap_peek(reader, type) >> SIZE_OFFSET * 8);
}

/* If the flags' highest bit is set, their low half is the size of an element. */
bool method_table_is_array_of_words(struct heap_reader *reader, ClassID type)
{
    uint32_t flags = (uint32_t)heap_peek(reader, type);
    return flags >> 31 && (uint16_t)flags == sizeof(uintptr_t);
}

/* Returns the method table that owns the type's EEClass, if that EEClass points back to it. */
static ClassID canonical_of(struct heap_reader *reader, ClassID type)
{
    uintptr_t link = type ? heap_peek(reader, type + CLASS_OFFSET) : 0;
    ClassID canonical = link & SHARED_TAGS ? link & ~(uintptr_t)SHARED_TAGS : type;
    uintptr_t class = link ? heap_peek(reader, canonical + CLASS_OFFSET) : 0;
    return class && heap_peek(reader, class + CLASS_OWNER_OFFSET) == canonical ? canonical : 0;
}

bool method_table_is_genuine(struct heap_reader *reader, ClassID type)
{
    /* Many other things point to each other at those offsets, such as objects in a cycle. */
    if (!type || !module_index_find(heap_peek(reader, type + MODULE_OFFSET)))
        return false;
    ClassID canonical = canonical_of(reader, type);
    if (!canonical || canonical == type)
        return canonical;
    /*
     * Nothing points back to an instantiation, so it must agree with the one that it shares with.
     */
    ClassID parent = canonical_of(reader, method_table_parent(reader, type));
    return parent && parent == canonical_of(reader, method_table_parent(reader, canonical)) &&
           method_table_object_size(reader, type) == method_table_object_size(reader, canonical);
}
