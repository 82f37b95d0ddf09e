#include "agent/symbols/jit_debug_info.h"

#include "agent/core/process.h"
#include "agent/unwind/managed.h"
#include "shared/image/nibbles.h"

enum { FIRST_WITH_SIZES_FIRST = 11, LONGEST_HEADER = 42, LONGEST_PART = 1 << 20 };

struct reader {
    struct memory memory;
    uintptr_t at;
    uint8_t header[LONGEST_HEADER];
};

/* The header may end just before a page that cannot be read. */
static struct nibbles read_header(struct reader *reader)
{
    size_t size = 0;
    while (size < LONGEST_HEADER &&
           memory_read(&reader->memory, reader->at + size, &reader->header[size], 1))
        size++;
    return (struct nibbles){.bytes = {reader->header, size}};
}

static void copy_part(struct reader *reader, uint32_t size, struct buffer *out)
{
    uint8_t *room = size && size <= LONGEST_PART ? buffer_extend(out, size) : NULL;
    if (room && !memory_read(&reader->memory, reader->at, room, size))
        buffer_free(out);
    reader->at += size;
}

/* A byte of flags comes first, then the parts that it announces, then the other parts' sizes. */
static void read_flags_first(struct reader *reader, struct jit_debug_info *info)
{
    enum { HAS_PATCHPOINTS = 1, HAS_INLINING = 2 };
    uint8_t flags;
    uint32_t size;
    if (!memory_read(&reader->memory, reader->at++, &flags, sizeof(flags)) ||
        flags > (HAS_PATCHPOINTS | HAS_INLINING))
        return;
    info->is_present = info->has_patchpoints = flags & HAS_PATCHPOINTS;
    if (info->has_patchpoints)
        return;
    if (flags & HAS_INLINING) {
        if (!memory_read(&reader->memory, reader->at, &size, sizeof(size)))
            return;
        reader->at += sizeof(size);
        copy_part(reader, size, &info->inlining);
    }
    struct nibbles header = read_header(reader);
    uint64_t bounds = nibbles_unsigned(&header);
    /* .NET 10 keeps two maps for a method whose IL a profiler has changed. */
    if (bounds == UINT32_MAX) {
        bounds = nibbles_unsigned(&header);
        bounds += nibbles_unsigned(&header);
    }
    size = nibbles_unsigned(&header);
    reader->at += nibbles_bytes_read(&header) + bounds;
    info->is_present = !header.failed;
    copy_part(reader, size, &info->variables);
}

/* The header has the sizes of the first two parts, or else a zero and the sizes of all. */
static void read_sizes_first(struct reader *reader, struct jit_debug_info *info)
{
    enum { BOUNDS, VARIABLES, ORIGINAL_BOUNDS, PATCHPOINTS, INLINING, ASYNC, PARTS };
    struct nibbles header = read_header(reader);
    uint32_t sizes[PARTS] = {nibbles_unsigned(&header)};
    size_t end = sizes[BOUNDS] ? VARIABLES + 1 : PARTS;
    for (size_t i = sizes[BOUNDS] ? VARIABLES : BOUNDS; i < end; i++)
        sizes[i] = nibbles_unsigned(&header);
    info->is_present = !header.failed;
    info->has_patchpoints = sizes[PATCHPOINTS];
    reader->at += nibbles_bytes_read(&header) + sizes[BOUNDS];
    copy_part(reader, sizes[VARIABLES], &info->variables);
    reader->at += (uint64_t)sizes[ORIGINAL_BOUNDS] + sizes[PATCHPOINTS];
    copy_part(reader, sizes[INLINING], &info->inlining);
}

struct jit_debug_info jit_debug_info_read(uintptr_t code_start)
{
    struct jit_debug_info info = {0};
    struct reader reader = {.at = jit_header_debug_info(code_start)};
    if (reader.at && process_runtime_major() >= FIRST_WITH_SIZES_FIRST)
        read_sizes_first(&reader, &info);
    else if (reader.at)
        read_flags_first(&reader, &info);
    return info;
}

void jit_debug_info_free(struct jit_debug_info *info)
{
    buffer_free(&info->variables);
    buffer_free(&info->inlining);
}
