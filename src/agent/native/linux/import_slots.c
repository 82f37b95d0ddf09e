#include "agent/native/linux/import_slots.h"

#include "agent/core/linux/loaded_library.h"
#include "machine.h"
#include "shared/platform/pages.h"

#include <stdatomic.h>
#include <sys/mman.h>

struct slot {
    _Atomic uintptr_t *address;
    uintptr_t value;
    const char *name;
    bool is_lazy;     /* it still leads to the code that will bind it */
    bool is_imported; /* the library does not define the function itself */
};

typedef void slot_visitor(const struct dl_phdr_info *library, struct slot slot, void *context);

static const ElfW(Phdr) * find_segment(const struct dl_phdr_info *library, uint32_t type)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        if (library->dlpi_phdr[i].p_type == type)
            return &library->dlpi_phdr[i];
    }
    return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *library, ElfW(Sxword) tag)
{
    const ElfW(Phdr) *segment = find_segment(library, PT_DYNAMIC);
    const ElfW(Dyn) *entry = segment ? (void *)(library->dlpi_addr + segment->p_vaddr) : NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The loader adds the library's base to such an address only where the section is writable. */
static const void *dynamic_address(const struct dl_phdr_info *library, ElfW(Sxword) tag)
{
    uintptr_t value = dynamic_value(library, tag);
    return (void *)(value && value < library->dlpi_addr ? library->dlpi_addr + value : value);
}

static void visit_table(const struct dl_phdr_info *library, const ElfW(Rela) * table, size_t size,
                        slot_visitor *visit, void *context)
{
    const ElfW(Sym) *symbols = dynamic_address(library, DT_SYMTAB);
    const char *names = dynamic_address(library, DT_STRTAB);
    for (size_t i = 0; table && symbols && names && i < size / sizeof(*table); i++) {
        uint64_t type = ELF64_R_TYPE(table[i].r_info);
        uintptr_t address = library->dlpi_addr + table[i].r_offset;
        if ((type != RELOCATION_OF_CALL && type != RELOCATION_OF_IMPORT &&
             type != RELOCATION_OF_POINTER) ||
            table[i].r_addend || address % sizeof(uintptr_t) ||
            !loaded_library_has(library, address, sizeof(uintptr_t), PF_W))
            continue;
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        struct slot slot = {.address = (_Atomic uintptr_t *)address,
                            .name = names + symbol->st_name,
                            .is_imported = symbol->st_shndx == SHN_UNDEF};
        slot.value = *slot.address;
        slot.is_lazy = type == RELOCATION_OF_CALL &&
                       loaded_library_has(library, slot.value, 1, PF_X) &&
                       (slot.is_imported || slot.value != library->dlpi_addr + symbol->st_value);
        visit(library, slot, context);
    }
}

static void each_slot(const struct dl_phdr_info *library, slot_visitor *visit, void *context)
{
    /* The relative relocations come first and name no function, and there are many. */
    const ElfW(Rela) *table = dynamic_address(library, DT_RELA);
    size_t relative = dynamic_value(library, DT_RELACOUNT);
    visit_table(library, table ? table + relative : NULL,
                dynamic_value(library, DT_RELASZ) - relative * sizeof(*table), visit, context);
    visit_table(library, dynamic_address(library, DT_JMPREL), dynamic_value(library, DT_PLTRELSZ),
                visit, context);
}

/* After relocating, the loader makes the whole pages of this segment read-only. */
static bool is_read_only(const struct dl_phdr_info *library, uintptr_t page)
{
    const ElfW(Phdr) *segment = find_segment(library, PT_GNU_RELRO);
    uintptr_t start = segment ? library->dlpi_addr + segment->p_vaddr : 0;
    return segment && page >= start - start % page_size() &&
           page + page_size() <= start + segment->p_memsz;
}

static void replace(const struct dl_phdr_info *library, struct slot slot, uintptr_t value)
{
    uintptr_t page = (uintptr_t)slot.address - (uintptr_t)slot.address % page_size();
    bool is_protected = is_read_only(library, page);
    if (is_protected && mprotect((void *)page, page_size(), PROT_READ | PROT_WRITE) != 0)
        return;
    atomic_compare_exchange_strong(slot.address, &slot.value, value);
    if (is_protected)
        mprotect((void *)page, page_size(), PROT_READ);
}

struct redirecting {
    struct redirections change;
    bool uses_other_allocator;
};

/* A library that was opened with RTLD_DEEPBIND may bind these names to other functions. */
static void check_binding(const struct dl_phdr_info *library, struct slot slot, void *context)
{
    (void)library;
    struct redirecting *work = context;
    const struct redirection *named = redirections_find(work->change, span_of_string(slot.name));
    work->uses_other_allocator |= named && !slot.is_lazy && slot.value &&
                                  slot.value != named->real && slot.value != named->hook &&
                                  !redirections_replace(work->change, slot.value);
}

static void redirect(const struct dl_phdr_info *library, struct slot slot, void *context)
{
    struct redirecting *work = context;
    uintptr_t value = redirections_replace(work->change, slot.value);
    if (slot.is_lazy && work->change.to_hooks && !work->uses_other_allocator) {
        const struct redirection *named =
            redirections_find(work->change, span_of_string(slot.name));
        /* An executable's own stub can serve as a function's address, and jumps through the slot.
         */
        if (named && !(slot.is_imported && loaded_library_has(library, named->real, 1, PF_X)))
            value = named->hook;
    }
    if (value)
        replace(library, slot, value);
}

void import_slots_redirect(const struct dl_phdr_info *library, struct redirections change)
{
    struct redirecting work = {.change = change};
    if (change.to_hooks)
        each_slot(library, check_binding, &work);
    each_slot(library, redirect, &work);
}

static void read_if_named(const struct dl_phdr_info *library, struct slot slot, void *context)
{
    (void)library;
    struct slot *wanted = context;
    if (!slot.is_lazy && strcmp(slot.name, wanted->name) == 0)
        wanted->value = slot.value;
}

uintptr_t import_slots_read(const struct dl_phdr_info *library, const char *name)
{
    struct slot wanted = {.name = name};
    each_slot(library, read_if_named, &wanted);
    return wanted.value;
}
