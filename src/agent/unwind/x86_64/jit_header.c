/*
 * Copies a JIT-compiled method's unwind data, which the profiling API does not provide. The word
 * before a method's code points to the runtime's header for it (RealCodeHeader in codeman.h). That
 * has a few pointers, of which the last is the FunctionID, and then a count and the function table.
 * The layout is private, so we check every assumption, and check that every address is readable.
 */
#include "agent/unwind/managed.h"

enum { MAX_HEADER_POINTERS = 8, MAX_FUNCTIONS = 1 << 16, UNWIND_INFO_HEADER = 4 };

/* Returns the address of the count that follows the FunctionID, or zero. */
static uintptr_t find_function_count(struct memory *memory, uintptr_t header, uintptr_t function_id)
{
    uintptr_t word;
    for (int i = 0; i < MAX_HEADER_POINTERS && memory_read_word(memory, header, &word); i++) {
        header += sizeof(word);
        if (word == function_id)
            return header;
    }
    return 0;
}

static bool copy(struct memory *memory, uintptr_t address, size_t size, struct buffer *out)
{
    uint8_t *room = buffer_extend(out, size);
    return room && memory_read(memory, address, room, size);
}

static bool copy_unwind_info(struct memory *memory, uintptr_t address, struct buffer *out)
{
    uint8_t header[UNWIND_INFO_HEADER];
    return memory_read(memory, address, header, sizeof(header)) && (header[0] & 7) == 1 &&
           copy(memory, address, sizeof(header) + (size_t)header[2] * 2, out);
}

uint32_t jit_header_copy(uintptr_t start, size_t size, uintptr_t function_id, struct buffer *out)
{
    struct memory code = {0};
    struct memory header = {0};
    uintptr_t address;
    uint32_t count;
    if (!memory_read_word(&code, start - sizeof(address), &address))
        return 0;
    address = find_function_count(&header, address, function_id);
    if (!address || !memory_read(&header, address, &count, sizeof(count)) ||
        count > MAX_FUNCTIONS ||
        !copy(&header, address + sizeof(count), count * sizeof(struct runtime_function), out))
        return 0;

    /*
     * The runtime's offsets are relative to its code heap. We rebase them, knowing that the first
     * function begins at `start`.
     */
    uint32_t origin = 0;
    uint32_t covered = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct runtime_function *function = (struct runtime_function *)out->data + i;
        if (i == 0)
            origin = function->begin;
        uintptr_t info = start - origin + function->unwind_info;
        *function = (struct runtime_function){function->begin - origin, function->end - origin,
                                              (uint32_t)out->size};
        if (function->begin < covered || function->end < function->begin || function->end > size)
            return 0;
        covered = function->end;
        if (!copy_unwind_info(&code, info, out))
            return 0;
    }
    return count;
}

uintptr_t jit_header_debug_info(uintptr_t start)
{
    struct memory memory = {0};
    uintptr_t address;
    return memory_read_word(&memory, start - sizeof(address), &address) &&
                   memory_read_word(&memory, address, &address)
               ? address
               : 0;
}

uint32_t managed_prologue_size(const struct unwind_table *table)
{
    struct cursor c = cursor_at(table->data, table->count ? table->functions->unwind_info + 1 : 0);
    return cursor_u8(&c);
}
