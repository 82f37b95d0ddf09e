/* The offsets are those of the runtime's method.hpp and methodtable.h, for 64-bit processes. */
#include "cli/target/jitted_methods.h"

#include "cli/support/memory.h"
#include "cli/target/code_header.h"
#include "shared/naming/spelling.h"

enum {
    WORD = 8,
    PIECE_SIZE = 256 << 10,

    METHOD_CHUNK_INDEX = 2,
    METHOD_FLAGS = 6,
    CHUNK_TOKEN_RANGE = 18,
    CHUNK_SIZE = 24,

    TYPE_FLAGS = 8,
    TYPE_VIRTUALS = 12,
    TYPE_MODULE = 24,
    TYPE_CANONICAL = 40,
    TYPE_LAST_SLOT = 56,
    TYPE_SIZE = 64,
};

struct listing {
    struct process_images *images;
    unsigned major;
    struct jitted_method *methods;
};

static uint64_t read_at(const struct listing *listing, uint64_t address, size_t size)
{
    return process_memory_number(listing->images->memory, address, size);
}

/* Before .NET 9, a generic type keeps its module in the last of several optional slots. */
static uint64_t module_of(const struct listing *listing, uint64_t type)
{
    enum { IS_NOT_CANONICAL = 3, EARLIER_SLOTS = 0xf, HAS_MODULE_SLOT = 0x10, VIRTUALS_A_WORD = 8 };
    if (listing->major >= 9)
        return read_at(listing, type + TYPE_MODULE, WORD);
    uint64_t canonical = read_at(listing, type + TYPE_CANONICAL, WORD);
    type = canonical & IS_NOT_CANONICAL ? canonical & ~(uint64_t)IS_NOT_CANONICAL : type;
    unsigned flags = (unsigned)read_at(listing, type + TYPE_FLAGS, 2);
    uint64_t earlier = (uint64_t)__builtin_popcount(flags & EARLIER_SLOTS);
    uint64_t virtuals = read_at(listing, type + TYPE_VIRTUALS, 2);
    uint64_t table = (virtuals + VIRTUALS_A_WORD - 1) / VIRTUALS_A_WORD;
    return read_at(listing,
                   type + (!(flags & HAS_MODULE_SLOT) ? TYPE_MODULE
                           : earlier < 2              ? TYPE_LAST_SLOT
                                                      : TYPE_SIZE + (table + earlier - 2) * WORD),
                   WORD);
}

static char *name_of_dynamic(const struct listing *listing, uint64_t method)
{
    enum { MAX_NAME_SIZE = 500 };
    uint64_t at = read_at(listing, method + (listing->major >= 9 ? 4 * WORD : 3 * WORD), WORD);
    struct buffer name = {0};
    for (uint8_t byte; name.size < MAX_NAME_SIZE && (byte = (uint8_t)read_at(listing, at++, 1));)
        buffer_add_byte(&name, byte);
    struct buffer spelled = {0};
    spell_dynamic_method(name.size ? buffer_span(&name) : span_of_string(DYNAMIC_METHOD), &spelled);
    buffer_free(&name);
    return buffer_take(&spelled);
}

/* Fills in `found` from a MethodDesc. Returns false if `method` does not point to one. */
static bool identify(const struct listing *listing, uint64_t method, struct jitted_method *found)
{
    enum { KIND_MASK = 7, KIND_DYNAMIC = 7, ROW_BITS = 24 };
    enum { IS_COLLECTIBLE = 0x200000, WAS_COLLECTIBLE = 0x10000000 };
    uint64_t chunk = method - CHUNK_SIZE - WORD * read_at(listing, method + METHOD_CHUNK_INDEX, 1);
    uint64_t type = method % WORD ? 0 : read_at(listing, chunk, WORD);
    found->module = type ? module_of(listing, type) : 0;
    if (!found->module)
        return false;
    found->is_collectible =
        read_at(listing, type, 4) & (listing->major >= 9 ? IS_COLLECTIBLE : WAS_COLLECTIBLE);
    if ((read_at(listing, method + METHOD_FLAGS, 2) & KIND_MASK) == KIND_DYNAMIC) {
        found->dynamic_name = name_of_dynamic(listing, method);
        return true;
    }
    unsigned low_bits = listing->major >= 8 ? 12 : 14;
    uint64_t row = read_at(listing, chunk + CHUNK_TOKEN_RANGE, 2) << low_bits |
                   read_at(listing, method, 2) % (1U << low_bits);
    found->body.token = TABLE_METHOD_DEF << ROW_BITS | token_row((uint32_t)row);
    uint64_t type_row = read_at(listing, type + TYPE_FLAGS, 4) >> (listing->major >= 9 ? 8 : 16);
    const struct process_image *image = process_images_of_module(listing->images, found->module);
    if (image && type_row &&
        token_row(metadata_method_owner(&image->metadata, found->body.token)) == type_row)
        found->body.image = image;
    return true;
}

static void try_header(struct listing *listing, uint64_t start, uint64_t address)
{
    struct code_header header;
    if (!code_header_read(listing->images->memory, start, address, &header))
        return;
    struct jitted_method found = {.body = {.start = start, .size = header.code_size}};
    if (identify(listing, header.method, &found))
        arrput(listing->methods, found);
}

struct jitted_method *jitted_methods_list(struct process_images *images, unsigned major)
{
    struct listing listing = {.images = images, .major = major};
    const struct process_memory *memory = images->memory;
    uint64_t *words = xrealloc(NULL, PIECE_SIZE);
    for (size_t i = 0; i < arrlenu(memory->ranges); i++) {
        struct mapped_range range = memory->ranges[i];
        for (uint64_t at = range.start; range.is_executable && at < range.end; at += PIECE_SIZE) {
            size_t size = range.end - at < PIECE_SIZE ? range.end - at : PIECE_SIZE;
            if (!process_memory_read(memory, at, words, size))
                break;
            for (size_t word = 0; word < size / WORD; word++) {
                if (words[word] && words[word] % 4 == 0 && process_memory_find(memory, words[word]))
                    try_header(&listing, at + (word + 1) * WORD, words[word]);
            }
        }
    }
    free(words);
    return listing.methods;
}

const struct jitted_method *jitted_methods_find(const struct jitted_method *list, uint64_t address)
{
    size_t first = 0;
    for (size_t end = arrlenu(list); first + 1 < end;)
        *(list[(first + end) / 2].body.start <= address ? &first : &end) = (first + end) / 2;
    return list && address - list[first].body.start < list[first].body.size ? &list[first] : NULL;
}

void jitted_methods_free(struct jitted_method *list)
{
    for (size_t i = 0; i < arrlenu(list); i++)
        free(list[i].dynamic_name);
    arrfree(list);
}
