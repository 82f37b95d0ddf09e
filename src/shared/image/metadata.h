/* Reads the ECMA-335 metadata of an assembly or a portable PDB. Needs libc only. */
#ifndef CORSCOPE_SHARED_IMAGE_METADATA_H
#define CORSCOPE_SHARED_IMAGE_METADATA_H

#include "shared/image/pe.h"

/* A table's number is also the top byte of its rows' tokens. */
enum metadata_table {
    TABLE_MODULE = 0x00,
    TABLE_TYPE_REF = 0x01,
    TABLE_TYPE_DEF = 0x02,
    TABLE_FIELD = 0x04,
    TABLE_METHOD_DEF = 0x06,
    TABLE_PARAM = 0x08,
    TABLE_MEMBER_REF = 0x0a,
    TABLE_CONSTANT = 0x0b,
    TABLE_ATTRIBUTE = 0x0c,
    TABLE_SIGNATURE = 0x11,
    TABLE_MODULE_REF = 0x1a,
    TABLE_TYPE_SPEC = 0x1b,
    TABLE_IMPL_MAP = 0x1c,
    TABLE_ASSEMBLY = 0x20,
    TABLE_ASSEMBLY_REF = 0x23,
    TABLE_EXPORTED_TYPE = 0x27,
    TABLE_NESTED_CLASS = 0x29,
    TABLE_GENERIC_PARAM = 0x2a,
    TABLE_METHOD_SPEC = 0x2b,
    TABLE_DOCUMENT = 0x30,
    TABLE_METHOD_DEBUG_INFO = 0x31,
    TABLE_LOCAL_SCOPE = 0x32,
    TABLE_LOCAL_VARIABLE = 0x33,
    TABLE_CUSTOM_DEBUG_INFO = 0x37,
    TABLE_COUNT = 0x38,
};

enum { METADATA_MAX_COLUMNS = 9 };

struct metadata_rows {
    const uint8_t *data;
    uint32_t count;
    uint8_t column_start[METADATA_MAX_COLUMNS + 1]; /* the last is the size of a row */
};

struct metadata {
    struct span strings;
    struct span blobs;
    struct span guids;
    struct span pdb_stream;
    struct pe image; /* empty unless opened with metadata_open_image() */
    uint64_t sorted_tables;
    struct metadata_rows tables[TABLE_COUNT];
};

static inline uint32_t token_row(uint32_t token)
{
    return token & 0xffffff;
}

/* Results point into `bytes`. After a failure every lookup comes back empty. */
bool metadata_open(struct metadata *metadata, struct span bytes);

/* Opens an assembly's metadata, and keeps the image so that callers can also read the IL. */
bool metadata_open_image(struct metadata *metadata, const struct pe *image);

/* Rows are numbered from one. Returns zero for a row outside the table. */
uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
                       unsigned column);
struct span metadata_string(const struct metadata *metadata, enum metadata_table table,
                            uint32_t row, unsigned column);

/* The first row after `previous` whose column holds `key`, or zero. */
uint32_t metadata_find_row(const struct metadata *metadata, enum metadata_table table,
                           unsigned column, uint32_t key, uint32_t previous);

struct span metadata_blob(const struct metadata *metadata, uint32_t index);

static inline struct span metadata_blob_at(const struct metadata *metadata,
                                           enum metadata_table table, uint32_t row, unsigned column)
{
    return metadata_blob(metadata, metadata_cell(metadata, table, row, column));
}

uint32_t metadata_read_unsigned(struct cursor *c);
int32_t metadata_read_signed(struct cursor *c);

struct metadata_type {
    struct span namespace;
    struct span name;
    uint32_t enclosing; /* a token; zero unless the type is nested */
};

static inline bool metadata_type_is(struct metadata_type type, const char *namespace,
                                    const char *name)
{
    return span_is(type.name, name) && span_is(type.namespace, namespace);
}

/* Names are empty for a token that the tables do not have. */
struct metadata_type metadata_type(const struct metadata *metadata, uint32_t token);
struct span metadata_field_name(const struct metadata *metadata, uint32_t token);
struct span metadata_method_name(const struct metadata *metadata, uint32_t token);
uint32_t metadata_method_owner(const struct metadata *metadata, uint32_t token);
uint32_t metadata_field_owner(const struct metadata *metadata, uint32_t token);
struct span metadata_generic_parameter(const struct metadata *metadata, uint32_t owner,
                                       uint32_t number);

#endif
