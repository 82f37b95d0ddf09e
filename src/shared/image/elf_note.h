/* Reads the build id of an ELF file from its notes. */
#ifndef CORSCOPE_SHARED_IMAGE_ELF_NOTE_H
#define CORSCOPE_SHARED_IMAGE_ELF_NOTE_H

#include "shared/base/cursor.h"

enum { ELF_NOTE_BUILD_ID = 3 };

/* Returns the GNU build id in a sequence of ELF notes, or an empty span. Signal-safe. */
static inline struct span elf_note_build_id(struct span notes)
{
    struct cursor c = cursor_over(notes);
    while (cursor_more(&c)) {
        uint64_t name_size = cursor_u32(&c);
        uint64_t size = cursor_u32(&c);
        uint32_t type = cursor_u32(&c);
        struct span name = cursor_bytes(&c, (name_size + 3) / 4 * 4);
        struct span content = cursor_bytes(&c, size);
        if (type == ELF_NOTE_BUILD_ID && span_starts_with(name, "GNU"))
            return content;
        cursor_skip(&c, -size % 4);
    }
    return (struct span){0};
}

#endif
