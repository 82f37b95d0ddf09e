#include "agent/symbols/composite.h"

#include "agent/unwind/memory.h"
#include "shared/platform/os_process.h"
#include "shared/platform/pages.h"

#include <stdlib.h>

enum { HEADER_ALIGNMENT = 16 };

struct search {
    void (*found)(const struct pe *image);
    struct mapping last_read_only;
    uint8_t *copy;
    size_t copy_size;
};

/* An image's first section is its code, so its header is in the mapping just before that. */
static void inspect(const struct search *search, struct mapping header, struct mapping code)
{
    uint8_t *copy = search->copy;
    size_t size = header.end - header.start < search->copy_size ? header.end - header.start
                                                                : search->copy_size;
    uintptr_t start = header.end - size;
    if (!memory_read(&(struct memory){0}, start, copy, size))
        return;
    for (size_t offset = 0; offset < size; offset += HEADER_ALIGNMENT) {
        struct pe pe;
        uintptr_t base = start + offset;
        if (pe_open(&pe, (struct span){copy + offset, size - offset}, PE_MAPPED) &&
            pe_has_exports(&pe) && code.end - base <= pe.mapped_size &&
            pe_open(&pe, (struct span){(const uint8_t *)base, pe.mapped_size}, PE_MAPPED))
            search->found(&pe);
    }
}

static bool visit(struct mapping mapping, void *context)
{
    struct search *search = context;
    if (!mapping.is_readable || mapping.is_writable)
        return true;
    if (mapping.is_executable && search->last_read_only.end)
        inspect(search, search->last_read_only, mapping);
    search->last_read_only = mapping.is_executable ? (struct mapping){0} : mapping;
    return true;
}

void composite_find_images(void (*found)(const struct pe *image))
{
    /* In a bundle an image starts anywhere within a page, so its header can straddle two. */
    size_t size = 2 * page_size();
    struct search search = {.found = found, .copy = malloc(size), .copy_size = size};
    if (search.copy)
        os_process_each_mapping(visit, &search);
    free(search.copy);
}
