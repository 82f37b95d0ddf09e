/* Layouts: the Portable PDB v1.0 specification. */
#include "image/pdb.h"

#include "image/pe.h"

#define ZLIB_CONST
#include <zlib.h>

enum { MAX_INFLATED_SIZE = 512 << 20, MAX_DOCUMENT_NAME = 4096 };

bool pdb_inflate(struct span embedded, struct buffer *out)
{
    struct cursor c = cursor_at(embedded, 4);
    uint32_t size = cursor_u32(&c);
    if (c.failed || !span_starts_with(embedded, "MPDB") || size > MAX_INFLATED_SIZE)
        return false;
    z_stream stream = {.next_in = c.at, .avail_in = (uInt)c.left, .avail_out = size};
    stream.next_out = buffer_extend(out, size);
    if (!stream.next_out || inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return false;
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return whole;
}

bool pdb_open(struct metadata *pdb, struct span bytes, struct span id)
{
    return metadata_open(pdb, bytes) && id.size == PDB_ID_SIZE &&
           span_equal(span_slice(pdb->pdb_stream, 0, PDB_ID_SIZE), id);
}

void pdb_document_name(const struct metadata *pdb, uint32_t document, struct buffer *out)
{
    struct cursor c =
        cursor_over(metadata_blob(pdb, metadata_cell(pdb, TABLE_DOCUMENT, document, 0)));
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
        .input =
            cursor_over(metadata_blob(pdb, metadata_cell(pdb, TABLE_METHOD_DEBUG_INFO, row, 1))),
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

    /* Zero reads the same whether signed or not, and the columns' values are of no use here. */
    uint32_t line_count = metadata_read_unsigned(c);
    uint32_t column_count = metadata_read_unsigned(c);
    points->point.line = 0;
    if (line_count || column_count) {
        points->last_line +=
            points->last_line ? (uint32_t)metadata_read_signed(c) : metadata_read_unsigned(c);
        metadata_read_unsigned(c);
        points->point.line = points->last_line;
    }
    return !c->failed;
}
