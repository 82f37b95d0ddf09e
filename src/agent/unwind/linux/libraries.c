#include "agent/unwind/linux/library_table.h"

#include "shared/platform/pages.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>

static const size_t table_size = MAX_LIBRARIES * sizeof(struct library);

static int add_loaded(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    (void)context;
    struct span headers = {(const uint8_t *)info->dlpi_phdr, info->dlpi_phnum * sizeof(ElfW(Phdr))};
    struct library *library = libraries_add(info->dlpi_addr, info->dlpi_name, headers);
    if (library)
        library->seen_by_refresh = library_table.refreshes + 1;
    return 0;
}

static void add_all_loaded(void)
{
    dl_iterate_phdr(add_loaded, NULL);
    library_table.refreshes++;
}

bool libraries_start(bool ask_loader)
{
    library_table.entries = pages_reserve(table_size);
    if (!library_table.entries)
        return false;
    void *find_object = ask_loader ? dlsym(RTLD_DEFAULT, "_dl_find_object") : NULL;
    memcpy(&library_table.find_object, &find_object, sizeof(find_object));
    /*
     * We do this even with _dl_find_object(), which does not lead to the ELF header of an
     * executable whose segments have gaps.
     */
    add_all_loaded();
    libraries_mark_permanent(getauxval(AT_ENTRY));
    libraries_mark_permanent((uintptr_t)dl_iterate_phdr);
    libraries_mark_permanent((uintptr_t)libraries_start);
    return true;
}

void libraries_mark_permanent(uintptr_t address)
{
    struct library *library = libraries_find(address);
    if (library)
        library->is_permanent = true;
}

void libraries_refresh(void)
{
    if (!library_table.find_object)
        add_all_loaded();
}

/* The loader holds its lock while dl_iterate_phdr() calls back. */
static int run_once(struct dl_phdr_info *info, size_t size, void *work)
{
    (void)info, (void)size;
    (*(void (**)(void))work)();
    return 1;
}

void libraries_hold_during(void (*work)(void))
{
    dl_iterate_phdr(run_once, &work);
}

bool library_resolve_path(const struct library *library, char resolved[PATH_MAX])
{
    return realpath(library->path[0] ? library->path : "/proc/self/exe", resolved);
}

void libraries_stop(void)
{
    pages_release(library_table.entries, table_size);
    memset(&library_table, 0, sizeof(library_table));
}
