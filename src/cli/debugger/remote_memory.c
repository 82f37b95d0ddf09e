#include "cli/debugger/remote_memory.h"

#include "cli/debugger/debuggee.h"
#include "cli/debugger/types.h"
#include "cli/support/memory.h"

/*
 * We fill a block only where it is read, and untouched pages cost nothing. So a huge array costs
 * only as much as we show of it.
 */
static struct block {
    uint8_t *copy;
    size_t size;
    uint64_t address; /* in the process; zero if the block is not a copy */
} * blocks;

static uint8_t *add_block(uint64_t address, size_t size)
{
    /* The extra byte keeps a pointer to this block's end from being the start of another block. */
    uint8_t *copy = calloc(size + 1, 1);
    if (copy)
        arrput(blocks, ((struct block){copy, size, address}));
    return copy;
}

uint8_t *remote_memory_room(size_t size)
{
    uint8_t *room = add_block(0, size);
    must(room);
    return room;
}

struct value remote_memory_reference(uint64_t address)
{
    uint8_t *room = remote_memory_room(sizeof(address));
    memcpy(room, &address, sizeof(address));
    return (struct value){{.element = ELEMENT_TYPE_OBJECT}, room, false};
}

static const uint8_t *locate(void *context, uintptr_t address, size_t size)
{
    (void)context;
    return address ? add_block(address, size) : NULL;
}

static bool is_readable(void *context, const uint8_t *at, size_t size)
{
    (void)context;
    for (size_t i = arrlenu(blocks); size && i-- > 0;) {
        struct block block = blocks[i];
        size_t offset = (uintptr_t)at - (uintptr_t)block.copy;
        if (offset <= block.size)
            return size <= block.size - offset &&
                   (!block.address ||
                    debuggee_read(block.address + offset, block.copy + offset, size));
    }
    return size == 0;
}

static enum reach find_object(void *context, uintptr_t address, bool needs_check,
                              struct value *object)
{
    (void)needs_check;
    uint64_t start[2];
    const struct type_layout *layout =
        address % sizeof(address) == 0 && debuggee_read(address, start, sizeof(start))
            ? type_of_object(address, start[0])
            : NULL;
    if (!layout)
        return NOT_READABLE;
    bool has_items = layout->form == FORM_STRING || layout->form == FORM_ARRAY;
    size_t fixed = has_items ? layout->data_offset : sizeof(address) + layout->size;
    size_t items = has_items ? (size_t)(uint32_t)start[1] * layout->stride : 0;
    *object =
        (struct value){{ELEMENT_TYPE_CLASS, layout}, add_block(address, fixed + items), has_items};
    return is_readable(context, object->at, fixed) ? REACHED : NOT_READABLE;
}

const struct value_source remote_memory = {find_object, locate, is_readable, NULL};

void remote_memory_clear(void)
{
    for (size_t i = 0; i < arrlenu(blocks); i++)
        free(blocks[i].copy);
    arrfree(blocks);
}
