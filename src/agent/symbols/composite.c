#include "agent/symbols/composite.h"

#include "agent/unwind/memory.h"
#include "machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* In a bundle an image starts anywhere within a page, so its header can straddle two. */
enum { HEADER_AREA = 2 * MACHINE_PAGE_SIZE, HEADER_ALIGNMENT = 16 };

struct mapping {
    uintptr_t start;
    uintptr_t end;
    bool read_only;
    bool executable;
};

static struct mapping parse_mapping(char *line)
{
    struct mapping mapping = {.start = strtoumax(line, &line, 16)};
    if (*line == '-')
        mapping.end = strtoumax(line + 1, &line, 16);
    mapping.read_only = strncmp(line, " r--", 4) == 0;
    mapping.executable = strncmp(line, " r-x", 4) == 0;
    return mapping;
}

/* An image's first section is its code, so its header is in the mapping just before that. */
static void inspect(struct mapping header, struct mapping code, void (*found)(const struct pe *))
{
    uint8_t copy[HEADER_AREA];
    size_t size =
        header.end - header.start < sizeof(copy) ? header.end - header.start : sizeof(copy);
    uintptr_t start = header.end - size;
    if (!memory_read(&(struct memory){0}, start, copy, size))
        return;
    for (size_t offset = 0; offset < size; offset += HEADER_ALIGNMENT) {
        struct pe pe;
        uintptr_t base = start + offset;
        if (pe_open(&pe, (struct span){copy + offset, size - offset}, PE_MAPPED) &&
            pe_has_exports(&pe) && code.end - base <= pe.mapped_size &&
            pe_open(&pe, (struct span){(const uint8_t *)base, pe.mapped_size}, PE_MAPPED))
            found(&pe);
    }
}

void composite_find_images(void (*found)(const struct pe *image))
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    struct mapping last_read_only = {0};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) {
        struct mapping mapping = parse_mapping(line);
        if (mapping.executable && last_read_only.end)
            inspect(last_read_only, mapping, found);
        if (mapping.executable || mapping.read_only)
            last_read_only = mapping.read_only ? mapping : (struct mapping){0};
    }
    free(line);
    (void)fclose(maps);
}
