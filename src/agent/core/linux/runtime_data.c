#include "agent/core/runtime_data.h"

#include "agent/core/clr.h"
#include "agent/core/linux/loaded_library.h"

struct search {
    uintptr_t address;
    struct dl_phdr_info found;
};

static int copy_if_wanted(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    bool is_wanted = loaded_library_has(library, search->address, 1, PF_R);
    if (is_wanted)
        search->found = (struct dl_phdr_info){.dlpi_addr = library->dlpi_addr,
                                              .dlpi_phdr = library->dlpi_phdr,
                                              .dlpi_phnum = library->dlpi_phnum};
    return is_wanted;
}

/* The library is never unloaded, so the pointer to its headers stays valid. */
static struct dl_phdr_info find_library(uintptr_t address)
{
    struct search search = {.address = address};
    dl_iterate_phdr(copy_if_wanted, &search);
    return search.found;
}

void runtime_data_each(runtime_data_visitor *visit, void *context)
{
    library_data_each((uintptr_t)clr->vtbl->QueryInterface, visit, context);
}

void library_data_each(uintptr_t address, runtime_data_visitor *visit, void *context)
{
    enum { WORD = sizeof(uint64_t) };
    struct dl_phdr_info library = find_library(address);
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
    struct dl_phdr_info library = find_library((uintptr_t)clr->vtbl->QueryInterface);
    return loaded_library_has(&library, address, size, PF_R);
}
