#include "agent/collectors/watch/own_memory.h"

#include "agent/collectors/watch/layout_cache.h"
#include "agent/unwind/memory.h"
#include "machine.h"

bool memory_is_readable(const uint8_t *at, size_t size)
{
    struct memory memory = {0};
    uint8_t byte;
    for (size_t done = 0; done < size; done += SMALLEST_PAGE_SIZE) {
        if (!memory_read(&memory, (uintptr_t)at + done, &byte, 1))
            return false;
    }
    return size == 0 || memory_read(&memory, (uintptr_t)at + size - 1, &byte, 1);
}

static bool may_be_pointer(uintptr_t pointer)
{
    return pointer % sizeof(pointer) == 0 &&
           memory_is_readable((const uint8_t *)pointer, 2 * sizeof(pointer));
}

static enum reach find_object(void *missing_types, uintptr_t address, bool needs_check,
                              struct value *object)
{
    const uint8_t *at = (const uint8_t *)address;
    if (needs_check && !(may_be_pointer(address) && may_be_pointer(pointer_at(at))))
        return NOT_READABLE;
    *object = (struct value){
        {ELEMENT_TYPE_CLASS, layout_cache_find(pointer_at(at), missing_types)}, at, false};
    return object->type.layout ? REACHED : LAYOUT_PENDING;
}

static const uint8_t *locate(void *missing_types, uintptr_t address, size_t size)
{
    (void)missing_types, (void)size;
    return (const uint8_t *)address;
}

static bool is_readable(void *missing_types, const uint8_t *at, size_t size)
{
    (void)missing_types;
    return memory_is_readable(at, size);
}

struct value_source own_memory(struct buffer *missing_types)
{
    return (struct value_source){find_object, locate, is_readable, missing_types};
}
