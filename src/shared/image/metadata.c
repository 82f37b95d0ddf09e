/* Layouts: ECMA-335 II.22 and II.24, and the Portable PDB specification for tables 0x30 on. */
#include "shared/image/metadata.h"

/* A column's kind is one of these, or ROW_OF(table) for an index into that table. */
enum column {
    U16 = 0x40,
    U32,
    STRING,
    GUID,
    BLOB,
    TYPE_DEF_OR_REF,
    HAS_CONSTANT,
    HAS_ATTRIBUTE,
    HAS_MARSHAL,
    HAS_SECURITY,
    MEMBER_PARENT,
    HAS_SEMANTICS,
    METHOD_DEF_OR_REF,
    MEMBER_FORWARDED,
    IMPLEMENTATION,
    ATTRIBUTE_TYPE,
    RESOLUTION_SCOPE,
    TYPE_OR_METHOD_DEF,
    HAS_DEBUG_INFO,
};

#define ROW_OF(table) ((table) + 1)
#define BIT(table) (UINT64_C(1) << (table))
#define ATTRIBUTE_OWNERS                                                                 \
    (BIT(0x00) | BIT(0x01) | BIT(0x02) | BIT(0x04) | BIT(0x06) | BIT(0x08) | BIT(0x09) | \
     BIT(0x0a) | BIT(0x0e) | BIT(0x11) | BIT(0x14) | BIT(0x17) | BIT(0x1a) | BIT(0x1b) | \
     BIT(0x20) | BIT(0x23) | BIT(0x26) | BIT(0x27) | BIT(0x28) | BIT(0x2a) | BIT(0x2b) | \
     BIT(0x2c))

/* A coded index's width depends only on its tag's size and on the largest table it can refer to. */
static const struct {
    unsigned tag_bits;
    uint64_t tables;
} coded_indexes[] = {
    [TYPE_DEF_OR_REF] = {2, BIT(0x01) | BIT(0x02) | BIT(0x1b)},
    [HAS_CONSTANT] = {2, BIT(0x04) | BIT(0x08) | BIT(0x17)},
    [HAS_ATTRIBUTE] = {5, ATTRIBUTE_OWNERS},
    [HAS_MARSHAL] = {1, BIT(0x04) | BIT(0x08)},
    [HAS_SECURITY] = {2, BIT(0x02) | BIT(0x06) | BIT(0x20)},
    [MEMBER_PARENT] = {3, BIT(0x01) | BIT(0x02) | BIT(0x06) | BIT(0x1a) | BIT(0x1b)},
    [HAS_SEMANTICS] = {1, BIT(0x14) | BIT(0x17)},
    [METHOD_DEF_OR_REF] = {1, BIT(0x06) | BIT(0x0a)},
    [MEMBER_FORWARDED] = {1, BIT(0x04) | BIT(0x06)},
    [IMPLEMENTATION] = {2, BIT(0x23) | BIT(0x26) | BIT(0x27)},
    [ATTRIBUTE_TYPE] = {3, BIT(0x06) | BIT(0x0a)},
    [RESOLUTION_SCOPE] = {2, BIT(0x00) | BIT(0x01) | BIT(0x1a) | BIT(0x23)},
    [TYPE_OR_METHOD_DEF] = {1, BIT(0x02) | BIT(0x06)},
    [HAS_DEBUG_INFO] = {5, ATTRIBUTE_OWNERS | BIT(0x30) | BIT(0x32) | BIT(0x33) | BIT(0x34) |
                               BIT(0x35)},
};

static const uint8_t schema[TABLE_COUNT][METADATA_MAX_COLUMNS] = {
    [0x00] = {U16, STRING, GUID, GUID, GUID},                                    /* Module */
    [0x01] = {RESOLUTION_SCOPE, STRING, STRING},                                 /* TypeRef */
    [0x02] = {U32, STRING, STRING, TYPE_DEF_OR_REF, ROW_OF(0x04), ROW_OF(0x06)}, /* TypeDef */
    [0x03] = {ROW_OF(0x04)},                                                     /* FieldPtr */
    [0x04] = {U16, STRING, BLOB},                                                /* Field */
    [0x05] = {ROW_OF(0x06)},                                                     /* MethodPtr */
    [0x06] = {U32, U16, U16, STRING, BLOB, ROW_OF(0x08)},                        /* MethodDef */
    [0x07] = {ROW_OF(0x08)},                                                     /* ParamPtr */
    [0x08] = {U16, U16, STRING},                                                 /* Param */
    [0x09] = {ROW_OF(0x02), TYPE_DEF_OR_REF},                                    /* InterfaceImpl */
    [0x0a] = {MEMBER_PARENT, STRING, BLOB},                                      /* MemberRef */
    [0x0b] = {U16, HAS_CONSTANT, BLOB},                                          /* Constant */

    [0x0c] = {HAS_ATTRIBUTE, ATTRIBUTE_TYPE, BLOB},                 /* CustomAttribute */
    [0x0d] = {HAS_MARSHAL, BLOB},                                   /* FieldMarshal */
    [0x0e] = {U16, HAS_SECURITY, BLOB},                             /* DeclSecurity */
    [0x0f] = {U16, U32, ROW_OF(0x02)},                              /* ClassLayout */
    [0x10] = {U32, ROW_OF(0x04)},                                   /* FieldLayout */
    [0x11] = {BLOB},                                                /* StandAloneSig */
    [0x12] = {ROW_OF(0x02), ROW_OF(0x14)},                          /* EventMap */
    [0x13] = {ROW_OF(0x14)},                                        /* EventPtr */
    [0x14] = {U16, STRING, TYPE_DEF_OR_REF},                        /* Event */
    [0x15] = {ROW_OF(0x02), ROW_OF(0x17)},                          /* PropertyMap */
    [0x16] = {ROW_OF(0x17)},                                        /* PropertyPtr */
    [0x17] = {U16, STRING, BLOB},                                   /* Property */
    [0x18] = {U16, ROW_OF(0x06), HAS_SEMANTICS},                    /* MethodSemantics */
    [0x19] = {ROW_OF(0x02), METHOD_DEF_OR_REF, METHOD_DEF_OR_REF},  /* MethodImpl */
    [0x1a] = {STRING},                                              /* ModuleRef */
    [0x1b] = {BLOB},                                                /* TypeSpec */
    [0x1c] = {U16, MEMBER_FORWARDED, STRING, ROW_OF(0x1a)},         /* ImplMap */
    [0x1d] = {U32, ROW_OF(0x04)},                                   /* FieldRVA */
    [0x1e] = {U32, U32},                                            /* EncLog */
    [0x1f] = {U32},                                                 /* EncMap */
    [0x20] = {U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING},  /* Assembly */
    [0x21] = {U32},                                                 /* AssemblyProcessor */
    [0x22] = {U32, U32, U32},                                       /* AssemblyOS */
    [0x23] = {U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB}, /* AssemblyRef */
    [0x24] = {U32, ROW_OF(0x23)},                                   /* AssemblyRefProcessor */
    [0x25] = {U32, U32, U32, ROW_OF(0x23)},                         /* AssemblyRefOS */
    [0x26] = {U32, STRING, BLOB},                                   /* File */
    [0x27] = {U32, U32, STRING, STRING, IMPLEMENTATION},            /* ExportedType */
    [0x28] = {U32, U32, STRING, IMPLEMENTATION},                    /* ManifestResource */
    [0x29] = {ROW_OF(0x02), ROW_OF(0x02)},                          /* NestedClass */
    [0x2a] = {U16, U16, TYPE_OR_METHOD_DEF, STRING},                /* GenericParam */
    [0x2b] = {METHOD_DEF_OR_REF, BLOB},                             /* MethodSpec */
    [0x2c] = {ROW_OF(0x2a), TYPE_DEF_OR_REF},                       /* GenericParamConstraint */

    [0x30] = {BLOB, GUID, BLOB, GUID},                                           /* Document */
    [0x31] = {ROW_OF(0x30), BLOB},                                               /* MethodDebug */
    [0x32] = {ROW_OF(0x06), ROW_OF(0x35), ROW_OF(0x33), ROW_OF(0x34), U32, U32}, /* LocalScope */
    [0x33] = {U16, U16, STRING},                                                 /* LocalVariable */
    [0x34] = {STRING, BLOB},                                                     /* LocalConstant */
    [0x35] = {ROW_OF(0x35), BLOB},                                               /* ImportScope */
    [0x36] = {ROW_OF(0x06), ROW_OF(0x06)},                                       /* StateMachine */
    [0x37] = {HAS_DEBUG_INFO, GUID, BLOB},                                       /* CustomDebug */
};

enum { HEAP_FLAG_EXTRA_DATA = 0x40, PDB_REFERENCED_TABLES = 24 };

static unsigned column_size(unsigned column, uint8_t heap_flags, const uint32_t *row_counts)
{
    if (column == 0)
        return 0;
    if (column < U16)
        return row_counts[column - 1] > UINT16_MAX ? 4 : 2;
    if (column <= U32)
        return column == U16 ? 2 : 4;
    if (column <= BLOB)
        return heap_flags >> (column - STRING) & 1 ? 4 : 2;
    unsigned tag_bits = coded_indexes[column].tag_bits;
    for (uint64_t set = coded_indexes[column].tables; set; set &= set - 1) {
        if (row_counts[__builtin_ctzll(set)] >> (16 - tag_bits))
            return 4;
    }
    return 2;
}

static void read_row_counts(struct cursor *c, uint64_t present, uint32_t *row_counts)
{
    for (; present; present &= present - 1)
        row_counts[__builtin_ctzll(present)] = cursor_u32(c);
}

static bool read_tables(struct metadata *metadata, struct span stream)
{
    /* A PDB repeats the assembly's row counts, which set the width of indexes into its tables. */
    uint32_t row_counts[64] = {0};
    struct cursor c = cursor_at(metadata->pdb_stream, PDB_REFERENCED_TABLES);
    read_row_counts(&c, cursor_u64(&c), row_counts);

    c = cursor_at(stream, 6);
    uint8_t heap_flags = cursor_u8(&c);
    cursor_skip(&c, 1);
    uint64_t present = cursor_u64(&c);
    metadata->sorted_tables = cursor_u64(&c);
    read_row_counts(&c, present, row_counts);
    if (heap_flags & HEAP_FLAG_EXTRA_DATA)
        cursor_skip(&c, 4);

    for (unsigned table = 0; table < TABLE_COUNT; table++) {
        if (!(present & BIT(table)))
            continue;
        struct metadata_rows *rows = &metadata->tables[table];
        unsigned row_size = 0;
        for (unsigned i = 0; i < METADATA_MAX_COLUMNS; i++) {
            row_size += column_size(schema[table][i], heap_flags, row_counts);
            rows->column_start[i + 1] = (uint8_t)row_size;
        }
        if (row_size == 0)
            return false;
        rows->count = row_counts[table];
        rows->data = cursor_bytes(&c, (uint64_t)rows->count * row_size).data;
    }
    return !c.failed;
}

bool metadata_open(struct metadata *metadata, struct span bytes)
{
    *metadata = (struct metadata){0};
    struct span tables = {0};
    struct cursor c = cursor_at(bytes, 12);
    cursor_skip(&c, cursor_u32(&c));
    cursor_skip(&c, 2);
    for (unsigned count = cursor_u16(&c); count > 0 && !c.failed; count--) {
        uint32_t offset = cursor_u32(&c);
        struct span stream = span_slice(bytes, offset, cursor_u32(&c));
        struct span name = cursor_string(&c);
        cursor_skip(&c, 3 - name.size % 4);
        if (span_is(name, "#~") || span_is(name, "#-"))
            tables = stream;
        else if (span_is(name, "#Strings"))
            metadata->strings = stream;
        else if (span_is(name, "#Blob"))
            metadata->blobs = stream;
        else if (span_is(name, "#GUID"))
            metadata->guids = stream;
        else if (span_is(name, "#Pdb"))
            metadata->pdb_stream = stream;
    }
    if (span_starts_with(bytes, "BSJB") && !c.failed && read_tables(metadata, tables))
        return true;
    *metadata = (struct metadata){0};
    return false;
}

bool metadata_open_image(struct metadata *metadata, const struct pe *image)
{
    bool opened = metadata_open(metadata, pe_metadata(image));
    metadata->image = *image;
    return opened;
}

uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
                       unsigned column)
{
    const struct metadata_rows *rows = &metadata->tables[table];
    if (row == 0 || row > rows->count)
        return 0;
    const uint8_t *start = rows->column_start;
    uint32_t value = 0;
    memcpy(&value, rows->data + (size_t)(row - 1) * start[METADATA_MAX_COLUMNS] + start[column],
           (size_t)(start[column + 1] - start[column]));
    return value;
}

/* Also gives the integer's width in bits, which the caller needs to decode a signed one. */
static uint32_t read_compressed(struct cursor *c, unsigned *bits)
{
    uint32_t value = cursor_u8(c);
    *bits = !(value & 0x80) ? 7 : !(value & 0x40) ? 14 : 29;
    for (unsigned i = 0; i < *bits / 8; i++)
        value = value << 8 | cursor_u8(c);
    return value & ((1U << *bits) - 1);
}

uint32_t metadata_read_unsigned(struct cursor *c)
{
    unsigned bits;
    return read_compressed(c, &bits);
}

int32_t metadata_read_signed(struct cursor *c)
{
    unsigned bits;
    uint32_t rotated = read_compressed(c, &bits);
    return (int32_t)(rotated >> 1) - (rotated & 1 ? 1 << (bits - 1) : 0);
}

struct span metadata_blob(const struct metadata *metadata, uint32_t index)
{
    struct cursor c = cursor_at(metadata->blobs, index);
    return cursor_bytes(&c, metadata_read_unsigned(&c));
}

struct span metadata_string(const struct metadata *metadata, enum metadata_table table,
                            uint32_t row, unsigned column)
{
    uint32_t offset = metadata_cell(metadata, table, row, column);
    struct cursor c = cursor_at(metadata->strings, offset);
    struct span text = cursor_string(&c);
    /*
     * Callers' loops end at a row with an empty name. So offset zero must give an empty string,
     * even if a damaged heap has text there.
     */
    return offset ? text : span_slice(text, 0, 0);
}

uint32_t metadata_find_row(const struct metadata *metadata, enum metadata_table table,
                           unsigned column, uint32_t key, uint32_t previous)
{
    uint32_t low = previous + 1;
    uint32_t last = metadata->tables[table].count;
    if (metadata->sorted_tables & BIT(table)) {
        while (low < last) {
            uint32_t middle = low + (last - low) / 2;
            if (metadata_cell(metadata, table, middle, column) < key)
                low = middle + 1;
            else
                last = middle;
        }
    }
    for (; low <= last; low++) {
        if (metadata_cell(metadata, table, low, column) == key)
            return low;
    }
    return 0;
}

struct metadata_type metadata_type(const struct metadata *metadata, uint32_t token)
{
    uint32_t row = token_row(token);
    uint32_t nesting = metadata_find_row(metadata, TABLE_NESTED_CLASS, 0, row, 0);
    uint32_t enclosing = metadata_cell(metadata, TABLE_NESTED_CLASS, nesting, 1);
    return (struct metadata_type){
        .name = metadata_string(metadata, TABLE_TYPE_DEF, row, 1),
        .namespace = metadata_string(metadata, TABLE_TYPE_DEF, row, 2),
        .enclosing = enclosing ? TABLE_TYPE_DEF << 24 | enclosing : 0,
    };
}

struct span metadata_field_name(const struct metadata *metadata, uint32_t token)
{
    return metadata_string(metadata, TABLE_FIELD, token_row(token), 1);
}

struct span metadata_method_name(const struct metadata *metadata, uint32_t token)
{
    return metadata_string(metadata, TABLE_METHOD_DEF, token_row(token), 3);
}

/* Each TypeDef row gives its first field and first method, in order, so a binary search works. */
static uint32_t owner_by(const struct metadata *metadata, unsigned column, uint32_t token)
{
    uint32_t low = 0;
    for (uint32_t high = metadata->tables[TABLE_TYPE_DEF].count; low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (metadata_cell(metadata, TABLE_TYPE_DEF, middle, column) <= token_row(token))
            low = middle;
        else
            high = middle - 1;
    }
    return TABLE_TYPE_DEF << 24 | low;
}

uint32_t metadata_method_owner(const struct metadata *metadata, uint32_t token)
{
    return owner_by(metadata, 5, token);
}

uint32_t metadata_field_owner(const struct metadata *metadata, uint32_t token)
{
    return owner_by(metadata, 4, token);
}

struct span metadata_generic_parameter(const struct metadata *metadata, uint32_t owner,
                                       uint32_t number)
{
    uint32_t key = token_row(owner) << 1 | (owner >> 24 == TABLE_METHOD_DEF);
    uint32_t row = 0;
    do {
        row = metadata_find_row(metadata, TABLE_GENERIC_PARAM, 2, key, row);
    } while (row && metadata_cell(metadata, TABLE_GENERIC_PARAM, row, 0) != number);
    return metadata_string(metadata, TABLE_GENERIC_PARAM, row, 3);
}
