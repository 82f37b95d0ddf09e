#ifndef CORSCOPE_AGENT_CORE_LINUX_LOADED_LIBRARY_H
#define CORSCOPE_AGENT_CORE_LINUX_LOADED_LIBRARY_H

#include <link.h>
#include <stdbool.h>

/* Whether these bytes lie in one of the library's segments that has a flag such as PF_R. */
static inline bool loaded_library_has(const struct dl_phdr_info *library, uintptr_t address,
                                      size_t size, uint32_t flag)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t offset = address - library->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & flag) && offset < segment->p_memsz &&
            size <= segment->p_memsz - offset)
            return true;
    }
    return false;
}

#endif
