#include "agent/composite.h"

#include "agent/unwind/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct mapping {
    uintptr_t start;
    uintptr_t end;
    bool executable;
};

static struct mapping parse_mapping(char *line)
{
    struct mapping mapping = {.start = strtoumax(line, &line, 16)};
    if (*line == '-')
        mapping.end = strtoumax(line + 1, &line, 16);
    mapping.executable = strncmp(line, " r-x", 4) == 0;
    return mapping;
}

static bool starts_with_pe_header(uintptr_t address)
{
    struct memory memory = {0};
    char magic[2];
    return memory_read(&memory, address, magic, sizeof(magic)) && memcmp(magic, "MZ", 2) == 0;
}

void composite_find_images(void (*found)(const struct pe *image))
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    /* A mapped image is a run of adjacent mappings: its header, then sections, one executable. */
    enum { MAX_SECTIONS_BEFORE_CODE = 8 };
    uintptr_t recent[MAX_SECTIONS_BEFORE_CODE] = {0};
    uintptr_t previous_end = 0;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) {
        struct mapping mapping = parse_mapping(line);
        if (mapping.start != previous_end)
            memset(recent, 0, sizeof(recent));
        previous_end = mapping.end;
        for (size_t i = 0; mapping.executable && i < COUNT_OF(recent) && recent[i]; i++) {
            struct pe pe;
            if (starts_with_pe_header(recent[i]) &&
                pe_open(&pe, (struct span){(const uint8_t *)recent[i], UINT32_MAX}, PE_MAPPED) &&
                mapping.end - recent[i] <= pe.mapped_size && !pe_metadata(&pe).size)
                found(&pe);
        }
        memmove(recent + 1, recent, sizeof(recent) - sizeof(*recent));
        recent[0] = mapping.start;
    }
    free(line);
    (void)fclose(maps);
}
