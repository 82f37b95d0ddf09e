#include "agent/unwind/memory.h"

#include "machine.h"
#include "shared/platform/pages.h"

#include <string.h>

static bool probe(struct memory *memory, uintptr_t address, size_t size)
{
    if (address + size < address)
        return false;
    for (uintptr_t page = address & -(uintptr_t)SMALLEST_PAGE_SIZE; page < address + size;
         page += SMALLEST_PAGE_SIZE) {
        if (page - memory->start < memory->size)
            continue;
        if (!page_is_readable(page))
            return false;
        if (page != memory->start + memory->size)
            *memory = (struct memory){.start = page};
        memory->size += SMALLEST_PAGE_SIZE;
    }
    return true;
}

/* A stack walk reads other functions' frames on purpose, so we turn the sanitizer off. */
__attribute__((no_sanitize_address)) bool memory_read(struct memory *memory, uintptr_t address,
                                                      void *out, size_t size)
{
    if (memory->read_foreign)
        return memory->read_foreign(address, out, size);
    uintptr_t offset = address - memory->start;
    bool known = offset < memory->size && size <= memory->size - offset;
    if (!known && !probe(memory, address, size))
        return false;
#ifdef __SANITIZE_ADDRESS__
    /* The sanitizer's memcpy() faults on an address within its own shadow memory. */
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)out)[i] = ((const volatile uint8_t *)address)[i];
#else
    memcpy(out, (const void *)address, size);
#endif
    return true;
}
