/* Finds a function's FDE by a binary search of the table in .eh_frame_hdr. */
#include "agent/unwind/eh_frame.h"

enum {
    FORMAT_MASK = 0x0f,
    FORMAT_WORD = 0x00,
    FORMAT_ULEB = 0x01,
    FORMAT_U16 = 0x02,
    FORMAT_U32 = 0x03,
    FORMAT_U64 = 0x04,
    FORMAT_SLEB = 0x09,
    FORMAT_S16 = 0x0a,
    FORMAT_S32 = 0x0b,
    FORMAT_S64 = 0x0c,

    ORIGIN_MASK = 0x70,
    ORIGIN_HERE = 0x10,
    ORIGIN_HEADER = 0x30,
};

static uint64_t read_number(struct cursor *c, uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case FORMAT_WORD:
    case FORMAT_U64:
    case FORMAT_S64:
        return cursor_u64(c);
    case FORMAT_ULEB:
        return cursor_uleb(c);
    case FORMAT_U16:
        return cursor_u16(c);
    case FORMAT_U32:
        return cursor_u32(c);
    case FORMAT_SLEB:
        return (uint64_t)cursor_sleb(c);
    case FORMAT_S16:
        return (uint64_t)(int16_t)cursor_u16(c);
    case FORMAT_S32:
        return (uint64_t)(int32_t)cursor_u32(c);
    default:
        cursor_fail(c);
        return 0;
    }
}

uintptr_t eh_frame_read_pointer(struct cursor *c, uint8_t encoding)
{
    uintptr_t origin = (encoding & ORIGIN_MASK) == ORIGIN_HERE ? (uintptr_t)c->at : 0;
    return origin + read_number(c, encoding);
}

/* Returns the address of the last FDE whose function starts at or before `address`, or zero. */
static uintptr_t search_table(const struct library *library, uintptr_t address)
{
    uintptr_t header = library->eh_frame_header;
    struct cursor c = library_cursor(library, header);
    uint8_t version = cursor_u8(&c);
    uint8_t section_encoding = cursor_u8(&c);
    uint8_t count_encoding = cursor_u8(&c);
    uint8_t table_encoding = cursor_u8(&c);
    read_number(&c, section_encoding);
    uint32_t high = (uint32_t)read_number(&c, count_encoding);
    struct span table = cursor_bytes(&c, (uint64_t)high * 8);
    /* Every linker writes the table in this one encoding. */
    if (c.failed || version != 1 || table_encoding != (ORIGIN_HEADER | FORMAT_S32))
        return 0;

    uintptr_t found = 0;
    for (uint32_t low = 0; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        c = cursor_at(table, (uint64_t)middle * 8);
        if (header + read_number(&c, FORMAT_S32) <= address) {
            found = header + read_number(&c, FORMAT_S32);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static struct cursor open_entry(const struct library *library, uintptr_t address)
{
    struct cursor c = library_cursor(library, address);
    return cursor_over(cursor_bytes(&c, cursor_u32(&c)));
}

static bool read_augmentation(struct span letters, struct cursor data,
                              struct frame_description *found)
{
    for (size_t i = 1; i < letters.size; i++) {
        if (letters.data[i] == 'R')
            found->pointer_encoding = cursor_u8(&data);
        else if (letters.data[i] == 'S')
            found->is_signal_frame = true;
        else if (letters.data[i] == 'P')
            read_number(&data, cursor_u8(&data));
        else if (letters.data[i] == 'L')
            cursor_skip(&data, 1);
        else
            break;
    }
    return !data.failed;
}

static bool read_common_entry(struct cursor c, struct frame_description *found, bool *augmented)
{
    uint32_t id = cursor_u32(&c);
    uint8_t version = cursor_u8(&c);
    struct span letters = cursor_string(&c);
    found->code_alignment = cursor_uleb(&c);
    found->data_alignment = cursor_sleb(&c);
    uint64_t return_register = version == 1 ? cursor_u8(&c) : cursor_uleb(&c);
    *augmented = span_starts_with(letters, "z");
    if (*augmented && !read_augmentation(letters, cursor_over(cursor_block(&c)), found))
        return false;
    found->common_program = cursor_rest(&c);
    return !c.failed && id == 0 && return_register == REGISTER_PC && (*augmented || !letters.size);
}

bool eh_frame_find(const struct library *library, uintptr_t address,
                   struct frame_description *found)
{
    *found = (struct frame_description){0};
    struct cursor c = open_entry(library, search_table(library, address));
    uintptr_t common = (uintptr_t)c.at;
    common -= cursor_u32(&c);
    bool augmented;
    if (c.failed || !read_common_entry(open_entry(library, common), found, &augmented))
        return false;
    found->start = eh_frame_read_pointer(&c, found->pointer_encoding);
    found->size = read_number(&c, found->pointer_encoding);
    if (augmented)
        cursor_block(&c);
    found->program = cursor_rest(&c);
    return !c.failed && address - found->start < found->size;
}
