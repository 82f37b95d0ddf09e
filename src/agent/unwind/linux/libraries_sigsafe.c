#include "agent/unwind/linux/library_table.h"

#include "agent/unwind/memory.h"
#include "machine.h"
#include "shared/base/idmap.h"
#include "shared/image/elf_note.h"

struct library_table library_table;

static struct library *_Atomic *bucket_of(uintptr_t bias)
{
    return &library_table.buckets[hash_u64(bias) % COUNT_OF(library_table.buckets)];
}

/* Compares build ids, since a rebuilt library may since have been loaded at the same address. */
static bool same_build(const struct library *library)
{
    struct memory memory = {0};
    uint8_t loaded[MAX_BUILD_ID];
    struct span id = library->loaded_build_id;
    return id.size == 0 || (memory_read(&memory, (uintptr_t)id.data, loaded, id.size) &&
                            memcmp(loaded, library->build_id, id.size) == 0);
}

static struct library *find_added(uintptr_t bias, const char *path)
{
    for (struct library *library = *bucket_of(bias); library; library = library->next) {
        if (library->code.start == bias &&
            strncmp(library->path, path, MAX_LIBRARY_PATH - 1) == 0 && same_build(library))
            return library;
    }
    return NULL;
}

static void add_segment(struct library *library, const ElfW(Phdr) * header)
{
    uintptr_t address = library->code.start + header->p_vaddr;
    struct span content = {(const uint8_t *)address, header->p_memsz};
    if (header->p_type == PT_GNU_EH_FRAME) {
        library->eh_frame_header = address;
    } else if (header->p_type == PT_NOTE && library->loaded_build_id.size == 0) {
        struct span id = library_cursor(library, address).left >= content.size
                             ? elf_note_build_id(content)
                             : (struct span){0};
        if (id.size > 0 && id.size <= MAX_BUILD_ID) {
            library->loaded_build_id = id;
            memcpy(library->build_id, id.data, id.size);
        }
    } else if (header->p_type == PT_LOAD) {
        if (library->code.size == 0)
            library->lowest = address;
        library->code.size = header->p_vaddr + header->p_memsz;
        if ((header->p_flags & PF_R) && library->segment_count < MAX_SEGMENTS)
            library->segments[library->segment_count++] = content;
    }
}

static struct library *take_entry(void)
{
    unsigned used = library_table.used;
    while (used < MAX_LIBRARIES &&
           !atomic_compare_exchange_weak(&library_table.used, &used, used + 1))
        continue;
    return used < MAX_LIBRARIES ? &library_table.entries[used] : NULL;
}

struct library *libraries_add(uintptr_t bias, const char *path, struct span program_headers)
{
    struct library *library = find_added(bias, path);
    if (library)
        return library;
    library = take_entry();
    if (!library)
        return NULL;
    library->code = (struct code){.kind = CODE_LIBRARY, .start = bias};
    memcpy(library->path, path, strnlen(path, MAX_LIBRARY_PATH - 1));

    /* We read a note only if a PT_LOAD segment covers it, so we add those segments first. */
    const ElfW(Phdr) *headers = (const void *)program_headers.data;
    for (int loaded = 1; loaded >= 0; loaded--) {
        for (size_t i = 0; i < program_headers.size / sizeof(*headers); i++) {
            if ((headers[i].p_type == PT_LOAD) == loaded)
                add_segment(library, &headers[i]);
        }
    }

    /* Two threads may add the same library at once. That is harmless, since either entry works. */
    struct library *_Atomic *bucket = bucket_of(bias);
    library->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &library->next, library))
        continue;
    return library;
}

static struct library *find_by_loader(uintptr_t address)
{
    struct found_object found;
    if (library_table.find_object((void *)address, &found) != 0)
        return NULL;
    uintptr_t bias = found.link_map->l_addr;
    struct library *library = find_added(bias, found.link_map->l_name);
    if (library)
        return library;

    struct memory memory = {0};
    ElfW(Ehdr) header;
    if (!memory_read(&memory, (uintptr_t)found.map_start, &header, sizeof(header)) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    struct span first_page = {found.map_start, SMALLEST_PAGE_SIZE};
    return libraries_add(
        bias, found.link_map->l_name,
        span_slice(first_page, header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr))));
}

static struct library *find_by_refresh(uintptr_t address)
{
    for (unsigned i = library_table.used; i-- > 0;) {
        struct library *library = &library_table.entries[i];
        /* Without a build id, we cannot check that the library is still loaded. */
        if (library->seen_by_refresh >= library_table.refreshes &&
            library_contains(library, address) && library->loaded_build_id.size > 0 &&
            same_build(library))
            return library;
    }
    return NULL;
}

struct library *libraries_find(uintptr_t address)
{
    struct library *library =
        library_table.find_object ? find_by_loader(address) : find_by_refresh(address);
    return library && library_contains(library, address) ? library : NULL;
}

struct cursor library_cursor(const struct library *library, uintptr_t address)
{
    for (size_t i = 0; i < library->segment_count; i++) {
        uintptr_t offset = address - (uintptr_t)library->segments[i].data;
        if (offset < library->segments[i].size)
            return cursor_at(library->segments[i], offset);
    }
    return (struct cursor){.failed = true};
}
