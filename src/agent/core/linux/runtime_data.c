#include "agent/core/runtime_data.h"

#include "agent/core/clr.h"

#include <link.h>

static bool library_contains(const struct dl_phdr_info *library, uintptr_t address, size_t size)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t offset = address - library->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) && offset < segment->p_memsz &&
            size <= segment->p_memsz - offset)
            return true;
    }
    return false;
}

static int copy_if_runtime(struct dl_phdr_info *library, size_t size, void *copy)
{
    (void)size;
    bool is_runtime = library_contains(library, (uintptr_t)clr->vtbl->QueryInterface, 1);
    if (is_runtime)
        *(struct dl_phdr_info *)copy = (struct dl_phdr_info){.dlpi_addr = library->dlpi_addr,
                                                             .dlpi_phdr = library->dlpi_phdr,
                                                             .dlpi_phnum = library->dlpi_phnum};
    return is_runtime;
}

/* The runtime's library is never unloaded, so the pointer to its headers stays valid. */
static struct dl_phdr_info find_runtime(void)
{
    struct dl_phdr_info library = {0};
    dl_iterate_phdr(copy_if_runtime, &library);
    return library;
}

void runtime_data_each(runtime_data_visitor *visit, void *context)
{
    enum { WORD = sizeof(uint64_t) };
    struct dl_phdr_info library = find_runtime();
    for (size_t i = 0; i < library.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library.dlpi_phdr[i];
        uintptr_t first = (library.dlpi_addr + segment->p_vaddr + WORD - 1) / WORD;
        uintptr_t end = (library.dlpi_addr + segment->p_vaddr + segment->p_memsz) / WORD;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && first < end)
            visit((_Atomic uint64_t *)(first * WORD), end - first, context);
    }
}

bool runtime_data_contains(uintptr_t address, size_t size)
{
    struct dl_phdr_info library = find_runtime();
    return library_contains(&library, address, size);
}
