/* Layouts: the runtime's readytorun-format.md and nativeformatreader.h. */
#include "shared/image/ready_to_run.h"

#include <stdlib.h>

enum {
    SECTION_ENTRY_POINTS = 103,
    SECTION_GENERIC_ENTRY_POINTS = 109,
    SECTION_MANIFEST = 112,
    SECTION_COMPONENTS = 115,
    FUNCTION_SIZE = 12,
    COMPONENT_SIZE = 16,
    ASSEMBLY_REF_NAME = 6,
    MAX_TYPE_DEPTH = 64,
};

/* Any other number indexes the image's assembly references, followed by those of its manifest. */
enum { OWN_ASSEMBLY = 0, CORE_LIBRARY = INT32_MAX };

struct function_owner {
    bool is_entry; /* if not, it is an exception handler of the method before it */
    uint32_t token;
    uint32_t assembly;
};

/* The low bits of the first byte tell how many bytes follow. */
static uint32_t take_number(struct cursor *c)
{
    uint32_t first = cursor_u8(c);
    unsigned more = (unsigned)__builtin_ctz(~first);
    if (more >= sizeof(uint32_t))
        return cursor_u32(c);
    return (uint32_t)((first | cursor_uint(c, more) << 8) >> (more + 1));
}

static int64_t take_signed(struct cursor *c)
{
    size_t before = c->left;
    int64_t value = take_number(c);
    size_t size = before - c->left;
    int64_t sign = INT64_C(1) << (size && size <= sizeof(uint32_t) ? 7 * size - 1 : 31);
    return (value ^ sign) - sign;
}

static void take_entry_point(struct ready_to_run *code, struct cursor *c, uint32_t token,
                             uint32_t assembly)
{
    uint32_t number = take_number(c);
    uint32_t index = number >> (number & 1 ? 2 : 1);
    if (c->failed || index >= code->functions.size / FUNCTION_SIZE)
        code->is_whole = false;
    else
        code->owners[index] = (struct function_owner){true, token, assembly};
}

/* Each block of sixteen rows is a binary tree. The cursor fails if the row has no code. */
static struct cursor find_row(struct span blocks, size_t offset_size, uint32_t row)
{
    enum { BLOCK_ROWS = 16, HAS_LOW = 1, HAS_HIGH = 2 };
    struct cursor c = cursor_at(blocks, offset_size * (row / BLOCK_ROWS));
    c = cursor_at(blocks, cursor_uint(&c, offset_size));
    for (uint32_t bit = BLOCK_ROWS / 2; bit && !c.failed; bit /= 2) {
        struct cursor node = c;
        uint32_t value = take_number(&c);
        if ((row & bit) && (value & HAS_HIGH)) {
            cursor_skip(&node, value >> 2);
            c = node;
        } else if ((row & bit) || !(value & HAS_LOW)) {
            if (value != row % BLOCK_ROWS << 2)
                cursor_fail(&c);
            break;
        }
    }
    return c;
}

static void read_entry_points(struct ready_to_run *code, struct span section, uint32_t assembly)
{
    struct cursor c = cursor_over(section);
    uint32_t header = take_number(&c);
    struct span blocks = cursor_rest(&c);
    for (uint32_t row = 0; row < header >> 2 && row / 16 < blocks.size; row++) {
        c = find_row(blocks, (size_t)1 << (header & 3), row);
        if (!c.failed)
            take_entry_point(code, &c, TABLE_METHOD_DEF << 24 | (row + 1), assembly);
    }
}

static void skip_numbers(struct cursor *c)
{
    for (uint32_t left = metadata_read_unsigned(c); left && !c->failed; left--)
        metadata_read_unsigned(c);
}

enum element {
    LAST_PLAIN = 0x0e,
    POINTER = 0x0f,
    BY_REFERENCE,
    VALUE_TYPE,
    CLASS,
    TYPE_PARAMETER,
    ARRAY,
    INSTANCE,
    FUNCTION_POINTER = 0x1b,
    VECTOR = 0x1d,
    METHOD_PARAMETER,
    REQUIRED_MODIFIER,
    OPTIONAL_MODIFIER,
    PARAMETER_BY_TOKEN = 0x3b,
    NATIVE_VALUE_TYPE = 0x3d,
    ANY_REFERENCE,
    OF_ASSEMBLY,
};

static void skip_types(struct cursor *c, uint32_t count, unsigned depth)
{
    if (depth > MAX_TYPE_DEPTH)
        cursor_fail(c);
    for (; count && !c->failed; count--) {
        uint8_t element = cursor_u8(c);
        bool is_prefix =
            element == OF_ASSEMBLY || element == REQUIRED_MODIFIER || element == OPTIONAL_MODIFIER;
        if (is_prefix || element == VALUE_TYPE || element == CLASS || element == TYPE_PARAMETER ||
            element == METHOD_PARAMETER || element == PARAMETER_BY_TOKEN)
            metadata_read_unsigned(c);
        if (is_prefix || element == POINTER || element == BY_REFERENCE || element == VECTOR ||
            element == NATIVE_VALUE_TYPE || element == ARRAY || element == INSTANCE)
            skip_types(c, 1, depth + 1);
        if (element == ARRAY && metadata_read_unsigned(c)) {
            skip_numbers(c);
            skip_numbers(c);
        } else if (element == INSTANCE) {
            skip_types(c, metadata_read_unsigned(c), depth + 1);
        } else if (element == FUNCTION_POINTER) {
            cursor_skip(c, 1);
            skip_types(c, metadata_read_unsigned(c) + 1, depth + 1);
        }
    }
}

/* The entry holds a method's signature, followed by its entry point. */
static void read_generic_entry_point(struct ready_to_run *code, struct cursor *c)
{
    enum { HAS_ARGUMENTS = 4, BY_SLOT = 8, BY_REFERENCE_TOKEN = 0x10, IS_CONSTRAINED = 0x20 };
    enum { HAS_OWNER = 0x40, HAS_ASSEMBLY = 0x80 };
    uint32_t flags = metadata_read_unsigned(c);
    uint32_t assembly = flags & HAS_ASSEMBLY ? metadata_read_unsigned(c)
                        : code->is_composite ? CORE_LIBRARY
                                             : OWN_ASSEMBLY;
    struct cursor owner = *c;
    if ((flags & HAS_OWNER) && !(flags & HAS_ASSEMBLY) && cursor_u8(&owner) == OF_ASSEMBLY)
        assembly = metadata_read_unsigned(&owner);
    skip_types(c, (flags & HAS_OWNER) != 0, 0);
    uint32_t token = TABLE_METHOD_DEF << 24 | token_row(metadata_read_unsigned(c));
    skip_types(c, flags & HAS_ARGUMENTS ? metadata_read_unsigned(c) : 0, 0);
    skip_types(c, (flags & IS_CONSTRAINED) != 0, 0);
    take_entry_point(code, c, flags & (BY_SLOT | BY_REFERENCE_TOKEN) ? 0 : token, assembly);
}

/*
 * The section is a hash table whose buckets are contiguous, so we read all the entries between the
 * first offset and the last.
 */
static void read_generic_entry_points(struct ready_to_run *code, struct span section)
{
    struct cursor c = cursor_over(section);
    uint8_t header = cursor_u8(&c);
    struct span table = cursor_rest(&c);
    size_t offset_size = (size_t)1 << (header & 3);
    c = cursor_over(table);
    struct cursor entries = cursor_at(table, cursor_uint(&c, offset_size));
    c = cursor_at(table, offset_size << (header >> 2 & 31));
    for (uint64_t end = cursor_uint(&c, offset_size);
         cursor_more(&entries) && table.size - entries.left < end;) {
        cursor_skip(&entries, 1);
        uint64_t here = table.size - entries.left;
        c = cursor_at(table, here + (uint64_t)take_signed(&entries));
        read_generic_entry_point(code, &c);
    }
}

/* The result runs to the end of the PE section, since a table may refer to bytes beyond itself. */
static struct span find_section(const struct pe *pe, struct span core_header, uint32_t wanted,
                                uint32_t *size)
{
    struct cursor c = cursor_at(core_header, sizeof(uint32_t));
    for (uint32_t left = cursor_u32(&c); left && !c.failed; left--) {
        uint32_t type = cursor_u32(&c);
        uint32_t address = cursor_u32(&c);
        *size = cursor_u32(&c);
        if (type == wanted && *size)
            return pe_from_address(pe, address);
    }
    *size = 0;
    return (struct span){0};
}

bool ready_to_run_open(struct ready_to_run *code, const struct pe *pe)
{
    *code = (struct ready_to_run){.functions = pe_ready_to_run(pe).runtime_functions,
                                  .is_composite = pe_has_exports(pe),
                                  .is_whole = true};
    size_t count = code->functions.size / FUNCTION_SIZE;
    if (!count || !(code->owners = calloc(count, sizeof(*code->owners))))
        return false;
    uint32_t size;
    struct span header = span_from(pe_ready_to_run_header(pe), 2 * sizeof(uint32_t));
    /* A composite image's metadata directory points to its manifest, so it has none of its own. */
    if (!code->is_composite)
        metadata_open(&code->own, pe_metadata(pe));
    metadata_open(&code->manifest, find_section(pe, header, SECTION_MANIFEST, &size));
    read_entry_points(code, find_section(pe, header, SECTION_ENTRY_POINTS, &size), OWN_ASSEMBLY);
    read_generic_entry_points(code, find_section(pe, header, SECTION_GENERIC_ENTRY_POINTS, &size));
    struct span components = find_section(pe, header, SECTION_COMPONENTS, &size);
    components = span_slice(components, 0, size);
    /*
     * Components follow the order of the manifest's references. They start at number two, since
     * number one is the manifest itself.
     */
    for (uint32_t i = 0; i < components.size / COMPONENT_SIZE; i++) {
        struct cursor c = cursor_at(components, (size_t)i * COMPONENT_SIZE + COMPONENT_SIZE / 2);
        header = pe_from_address(pe, cursor_u32(&c));
        read_entry_points(code, find_section(pe, header, SECTION_ENTRY_POINTS, &size), i + 2);
    }
    return true;
}

void ready_to_run_close(struct ready_to_run *code)
{
    free(code->owners);
    code->owners = NULL;
}

static struct span assembly_name(const struct ready_to_run *code, uint32_t number)
{
    uint32_t own = code->own.tables[TABLE_ASSEMBLY_REF].count;
    if (number == CORE_LIBRARY)
        return span_of_string("System.Private.CoreLib");
    if (number <= own)
        return metadata_string(&code->own, TABLE_ASSEMBLY_REF, number, ASSEMBLY_REF_NAME);
    return metadata_string(&code->manifest, TABLE_ASSEMBLY_REF, number - own - 1,
                           ASSEMBLY_REF_NAME);
}

static uint32_t bound_of(const struct ready_to_run *code, size_t index, bool is_end)
{
    struct cursor c = cursor_at(code->functions, index * FUNCTION_SIZE + is_end * sizeof(uint32_t));
    return cursor_u32(&c);
}

struct precompiled_method ready_to_run_find(const struct ready_to_run *code, uint32_t address)
{
    size_t count = code->owners ? code->functions.size / FUNCTION_SIZE : 0;
    size_t first = 0;
    for (size_t end = count; first + 1 < end;)
        *(bound_of(code, (first + end) / 2, false) <= address ? &first : &end) = (first + end) / 2;
    if (!count || address < bound_of(code, first, false) || address >= bound_of(code, first, true))
        return (struct precompiled_method){0};
    size_t last = first;
    while (code->is_whole && first && !code->owners[first].is_entry)
        first--;
    while (code->is_whole && last + 1 < count && !code->owners[last + 1].is_entry)
        last++;
    struct function_owner owner = code->owners[first];
    struct span assembly = assembly_name(code, owner.assembly);
    uint32_t start = bound_of(code, first, false);
    return (struct precompiled_method){start, bound_of(code, last, true) - start,
                                       owner.assembly && !assembly.size ? 0 : owner.token,
                                       assembly};
}
