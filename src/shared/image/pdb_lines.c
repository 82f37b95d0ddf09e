#include "shared/image/pdb_lines.h"

static bool is_separator(uint8_t byte)
{
    return byte == '/' || byte == '\\';
}

static bool path_ends_with(struct span path, struct span end)
{
    if (end.size > path.size)
        return false;
    const uint8_t *tail = path.data + path.size - end.size;
    for (size_t i = 0; i < end.size; i++) {
        if (tail[i] != end.data[i] && !(is_separator(tail[i]) && is_separator(end.data[i])))
            return false;
    }
    return tail == path.data || is_separator(tail[-1]);
}

/* Lower is better: a statement on the line, then the innermost that spans it, then the next one. */
static uint64_t rank(struct sequence_point point, uint32_t line, bool method_has_begun)
{
    if (point.line <= line)
        return line <= point.end_line ? line - point.line : UINT64_MAX;
    return method_has_begun ? UINT32_MAX + (uint64_t)point.line : UINT64_MAX;
}

static uint64_t best_in_method(const struct metadata *pdb, uint32_t method, uint32_t document,
                               uint32_t line, struct sequence_point *best)
{
    bool has_begun = false;
    for (struct sequence_points points = pdb_sequence_points(pdb, method);
         !has_begun && sequence_points_next(&points);)
        has_begun =
            points.point.document == document && points.point.line && points.point.line <= line;
    /*
     * An optimised method has no code for its opening brace, so we accept a line up to two before
     * its first statement.
     */
    uint64_t best_rank = UINT64_MAX;
    for (struct sequence_points points = pdb_sequence_points(pdb, method);
         sequence_points_next(&points);) {
        struct sequence_point point = points.point;
        uint64_t own = point.document == document && point.line
                           ? rank(point, line, has_begun || point.line <= line + 2)
                           : UINT64_MAX;
        if (own < best_rank) {
            best_rank = own;
            *best = point;
        }
    }
    return best_rank;
}

uint32_t pdb_find_document(const struct metadata *pdb, const char *file, uint32_t previous)
{
    struct buffer path = {0};
    uint32_t found = 0;
    for (uint32_t row = previous + 1; !found && row <= pdb->tables[TABLE_DOCUMENT].count; row++) {
        buffer_truncate(&path, 0);
        pdb_document_name(pdb, row, &path);
        found = path_ends_with(buffer_span(&path), span_of_string(file)) ? row : 0;
    }
    buffer_free(&path);
    return found;
}

bool pdb_find_line(const struct metadata *pdb, const char *file, uint32_t line,
                   void (*visit)(uint32_t method, struct sequence_point point, void *context),
                   void *context)
{
    uint32_t count = pdb->tables[TABLE_METHOD_DEBUG_INFO].count;
    bool has_file = false;
    for (uint32_t document = 0; (document = pdb_find_document(pdb, file, document));) {
        has_file = true;
        struct sequence_point point = {0};
        uint64_t best = UINT64_MAX;
        for (uint32_t row = 1; row <= count; row++) {
            uint64_t own = best_in_method(pdb, row, document, line, &point);
            best = own < best ? own : best;
        }
        for (uint32_t row = 1; row <= count && best != UINT64_MAX; row++) {
            if (best_in_method(pdb, row, document, line, &point) == best)
                visit(TABLE_METHOD_DEF << 24 | row, point, context);
        }
    }
    return has_file;
}
