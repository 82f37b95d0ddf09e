/* Layouts: the Portable PDB v1.0 specification. */
#include "shared/image/pdb.h"

#include "shared/image/inflate.h"
#include "shared/image/pe.h"

enum { MAX_INFLATED_SIZE = 512 << 20, MAX_DOCUMENT_NAME = 4096, GUID_SIZE = 16 };

bool pdb_inflate(struct span embedded, struct buffer *out)
{
    struct cursor c = cursor_at(embedded, 4);
    uint32_t size = cursor_u32(&c);
    if (c.failed || !span_starts_with(embedded, "MPDB") || size > MAX_INFLATED_SIZE)
        return false;
    uint8_t *room = buffer_extend(out, size);
    return room && inflate_exactly(cursor_rest(&c), room, size);
}

bool pdb_open(struct metadata *pdb, struct span bytes, struct span id)
{
    return metadata_open(pdb, bytes) && id.size == PDB_ID_SIZE &&
           span_equal(span_slice(pdb->pdb_stream, 0, PDB_ID_SIZE), id);
}

void pdb_document_name(const struct metadata *pdb, uint32_t document, struct buffer *out)
{
    struct cursor c = cursor_over(metadata_blob_at(pdb, TABLE_DOCUMENT, document, 0));
    uint8_t separator = cursor_u8(&c);
    for (bool first = true; cursor_more(&c) && out->size < MAX_DOCUMENT_NAME; first = false) {
        if (separator && !first)
            buffer_add_byte(out, separator);
        buffer_add_span(out, metadata_blob(pdb, metadata_read_unsigned(&c)));
    }
}

struct sequence_points pdb_sequence_points(const struct metadata *pdb, uint32_t method_token)
{
    uint32_t row = token_row(method_token);
    struct sequence_points points = {
        .input = cursor_over(metadata_blob_at(pdb, TABLE_METHOD_DEBUG_INFO, row, 1)),
        .point.document = metadata_cell(pdb, TABLE_METHOD_DEBUG_INFO, row, 0),
    };
    metadata_read_unsigned(&points.input); /* the local signature */
    if (points.point.document == 0)
        points.point.document = metadata_read_unsigned(&points.input);
    return points;
}

bool sequence_points_next(struct sequence_points *points)
{
    struct cursor *c = &points->input;
    uint32_t il_step = metadata_read_unsigned(c);
    while (il_step == 0 && points->started && !c->failed) {
        points->point.document = metadata_read_unsigned(c);
        il_step = metadata_read_unsigned(c);
    }
    points->started = true;
    points->point.il_offset += il_step;

    /* The column delta may be signed, but we only test for zero, which is encoded alike. */
    uint32_t line_count = metadata_read_unsigned(c);
    uint32_t column_count = metadata_read_unsigned(c);
    points->point.line = 0;
    if (line_count || column_count) {
        points->last_line +=
            points->last_line ? (uint32_t)metadata_read_signed(c) : metadata_read_unsigned(c);
        metadata_read_unsigned(c);
        points->point.line = points->last_line;
        points->point.end_line = points->last_line + line_count;
    }
    return !c->failed;
}

static bool range_has(uint32_t start, uint32_t length, uint32_t offset)
{
    return offset - start < length;
}

void pdb_locals(const struct metadata *pdb, uint32_t method_token, uint32_t il_offset,
                struct buffer *out)
{
    enum { FIRST_VARIABLE = 2, START = 4, LENGTH = 5, HIDDEN = 1 };
    for (uint32_t scope = 0;
         (scope = metadata_find_row(pdb, TABLE_LOCAL_SCOPE, 0, token_row(method_token), scope));) {
        if (!range_has(metadata_cell(pdb, TABLE_LOCAL_SCOPE, scope, START),
                       metadata_cell(pdb, TABLE_LOCAL_SCOPE, scope, LENGTH), il_offset))
            continue;
        uint32_t next = metadata_cell(pdb, TABLE_LOCAL_SCOPE, scope + 1, FIRST_VARIABLE);
        for (uint32_t row = metadata_cell(pdb, TABLE_LOCAL_SCOPE, scope, FIRST_VARIABLE);
             row != next && row <= pdb->tables[TABLE_LOCAL_VARIABLE].count; row++) {
            struct pdb_local local = {metadata_string(pdb, TABLE_LOCAL_VARIABLE, row, 2),
                                      metadata_cell(pdb, TABLE_LOCAL_VARIABLE, row, 1)};
            if (!(metadata_cell(pdb, TABLE_LOCAL_VARIABLE, row, 0) & HIDDEN))
                buffer_add(out, &local, sizeof(local));
        }
    }
}

static struct span custom_info(const struct metadata *pdb, uint32_t method_token,
                               const uint8_t kind[GUID_SIZE])
{
    for (uint32_t row = 0; (row = metadata_find_row(pdb, TABLE_CUSTOM_DEBUG_INFO, 0,
                                                    token_row(method_token) << 5, row));) {
        uint64_t index = metadata_cell(pdb, TABLE_CUSTOM_DEBUG_INFO, row, 1);
        if (span_equal(span_slice(pdb->guids, (index - 1) * GUID_SIZE, GUID_SIZE),
                       (struct span){kind, GUID_SIZE}))
            return metadata_blob_at(pdb, TABLE_CUSTOM_DEBUG_INFO, row, 2);
    }
    return (struct span){0};
}

uint64_t pdb_hoisted_locals(const struct metadata *pdb, uint32_t method_token, uint32_t il_offset)
{
    /* {6DA9A61E-F8C7-4874-BE62-68BC5630DF71}: a start and a length for each slot. */
    static const uint8_t scopes[] = {0x1e, 0xa6, 0xa9, 0x6d, 0xc7, 0xf8, 0x74, 0x48,
                                     0xbe, 0x62, 0x68, 0xbc, 0x56, 0x30, 0xdf, 0x71};
    uint64_t in_scope = UINT64_MAX;
    struct cursor c = cursor_over(custom_info(pdb, method_token, scopes));
    for (unsigned slot = 1; slot < 64 && cursor_more(&c); slot++) {
        uint32_t start = cursor_u32(&c);
        if (!range_has(start, cursor_u32(&c), il_offset))
            in_scope &= ~(UINT64_C(1) << slot);
    }
    return in_scope;
}

struct cursor pdb_awaits(const struct metadata *pdb, uint32_t method_token)
{
    /* {54FD2AC5-E925-401A-9C2A-F94F171072F8}: the catch block's offset, and then the awaits. */
    static const uint8_t stepping[] = {0xc5, 0x2a, 0xfd, 0x54, 0x25, 0xe9, 0x1a, 0x40,
                                       0x9c, 0x2a, 0xf9, 0x4f, 0x17, 0x10, 0x72, 0xf8};
    return cursor_at(custom_info(pdb, method_token, stepping), sizeof(uint32_t));
}

uint32_t pdb_take_resumption(struct cursor *awaits)
{
    cursor_skip(awaits, sizeof(uint32_t)); /* where it yields */
    uint32_t offset = cursor_u32(awaits);
    metadata_read_unsigned(awaits); /* the method that resumes, which for C# is the same one */
    return offset;
}

uint32_t pdb_entry_point(const struct metadata *pdb)
{
    struct cursor c = cursor_at(pdb->pdb_stream, PDB_ID_SIZE);
    return cursor_u32(&c);
}

struct span pdb_document_hash(const struct metadata *pdb, uint32_t document)
{
    return metadata_blob_at(pdb, TABLE_DOCUMENT, document, 2);
}
