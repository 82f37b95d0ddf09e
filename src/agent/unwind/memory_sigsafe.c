#include "agent/unwind/memory.h"

#include "machine.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

/*
 * rt_sigprocmask copies its argument in before it rejects the operation, so it fails with EINVAL
 * on a readable page and with EFAULT on any other. No sandbox forbids the call.
 */
static bool page_is_readable(uintptr_t page)
{
    const uintptr_t invalid_operation = UINT32_MAX;
    const uintptr_t mask_size = 8;
    return page &&
           machine_syscall(SYS_rt_sigprocmask, invalid_operation, page, 0, mask_size) == -EINVAL;
}

static bool probe(struct memory *memory, uintptr_t address, size_t size)
{
    if (address + size < address)
        return false;
    for (uintptr_t page = address & -(uintptr_t)MACHINE_PAGE_SIZE; page < address + size;
         page += MACHINE_PAGE_SIZE) {
        if (page - memory->start < memory->size)
            continue;
        if (!page_is_readable(page))
            return false;
        if (page != memory->start + memory->size)
            *memory = (struct memory){.start = page};
        memory->size += MACHINE_PAGE_SIZE;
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
