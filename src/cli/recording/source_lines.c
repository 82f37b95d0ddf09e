#include "cli/recording/source_lines.h"

#include "cli/support/file.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "shared/format/record_encoder.h"
#include "shared/image/pdb_file.h"

struct il_range {
    uint32_t native_offset;
    uint32_t order;
    uint64_t il;
};

/* Finds a module's PDB once. The agent sends an embedded PDB before any of the module's methods. */
static struct pdb_file *pdb_of(struct source_lines *lines, const struct recorded_process *process,
                               uint32_t id, struct span embedded)
{
    struct pdb_file *pdb = idmap_get_pointer(&lines->pdb_by_module, id);
    if (pdb)
        return pdb;
    const struct recorded_module *module = &process->modules[id - 1];
    pdb = xcalloc(1, sizeof(*pdb));
    must(idmap_put_pointer(&lines->pdb_by_module, id, pdb));
    pdb_file_find(pdb, &(struct pdb_search){.id = buffer_span(&module->pdb_id),
                                            .embedded = embedded,
                                            .built_at = span_of_string(module->pdb_path),
                                            .module = module->path,
                                            .executable = process->executable,
                                            .open = file_open_in,
                                            .root = lines->root});
    return pdb;
}

void source_lines_add_embedded_pdb(struct source_lines *lines,
                                   const struct recorded_process *process, struct record record)
{
    struct id_bytes_record pdb;
    if (record_read_fields(record, &pdb) && pdb.id >= 1 && pdb.id <= arrlenu(process->modules))
        pdb_of(lines, process, pdb.id, pdb.bytes);
}

static int compare_ranges(const void *a, const void *b)
{
    const struct il_range *left = a;
    const struct il_range *right = b;
    int order = COMPARE(left->native_offset, right->native_offset);
    return order ? order : COMPARE(left->order, right->order);
}

static struct il_range *read_ranges(struct record_decoder *decoder)
{
    struct il_range *ranges = NULL;
    for (struct il_map_entry entry; record_decode_entry(decoder, &entry);) {
        struct il_range range = {entry.native_offset, (uint32_t)arrlenu(ranges), entry.il};
        arrput(ranges, range);
    }
    ARRAY_SORT(ranges, compare_ranges);
    return ranges;
}

/* Code that the compiler added counts towards the line before it, as in a stack trace. */
static struct sequence_point *read_visible_points(const struct metadata *pdb, uint32_t token)
{
    struct sequence_point *visible = NULL;
    for (struct sequence_points points = pdb_sequence_points(pdb, token);
         sequence_points_next(&points);) {
        if (points.point.line)
            arrput(visible, points.point);
    }
    return visible;
}

static const struct sequence_point *point_for(const struct sequence_point *points, uint64_t il)
{
    size_t low = 0;
    for (size_t high = arrlenu(points); high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if ((uint64_t)points[middle].il_offset + IL_OFFSET_BIAS <= il)
            low = middle;
        else
            high = middle;
    }
    return &points[low];
}

static uint32_t define_document(struct source_lines *lines, uint32_t module,
                                const struct metadata *pdb, uint32_t document, struct buffer *out)
{
    uint64_t key = idmap_pair(module, document);
    uint32_t id = (uint32_t)idmap_get(&lines->document_ids, key);
    if (id)
        return id;
    id = (uint32_t)lines->document_ids.count + 1;
    must(idmap_put(&lines->document_ids, key, id));
    struct buffer name = {0};
    pdb_document_name(pdb, document, &name);
    record_write_fields(out, RECORD_DOCUMENT, &(struct id_bytes_record){id, buffer_span(&name)});
    buffer_free(&name);
    return id;
}

/* Returns the visible sequence points of a code's method, and sets `pdb`. NULL if it has none. */
static struct sequence_point *points_of(struct source_lines *lines,
                                        const struct recorded_process *process, uint32_t id,
                                        const struct metadata **pdb)
{
    const struct recorded_code *code =
        id >= 1 && id <= arrlenu(process->code) ? &process->code[id - 1] : NULL;
    if (!code || !code->module)
        return NULL;
    *pdb = &pdb_of(lines, process, code->module, (struct span){0})->tables;
    return read_visible_points(*pdb, code->token);
}

void source_lines_add_inlined(struct source_lines *lines, const struct recorded_process *process,
                              uint32_t id, struct buffer *out)
{
    const struct metadata *pdb;
    struct sequence_point *points = points_of(lines, process, id, &pdb);
    struct line_entry *entries = NULL;
    uint32_t previous = 0;
    for (size_t i = 0; i < arrlenu(points); i++) {
        uint32_t offset = i ? points[i].il_offset + 1 : 1;
        uint32_t module = process->code[id - 1].module;
        struct line_entry entry = {offset - previous, points[i].line,
                                   define_document(lines, module, pdb, points[i].document, out)};
        arrput(entries, entry);
        previous = offset;
    }
    if (entries)
        record_write_list(out, RECORD_LINES, &(struct id_record){id}, entries, arrlenu(entries));
    arrfree(entries);
    arrfree(points);
}

void source_lines_add_inlinable_calls(struct source_lines *lines,
                                      const struct recorded_process *process, struct record record,
                                      struct buffer *out)
{
    struct record_decoder decoder = {0};
    struct id_record head;
    const struct metadata *pdb;
    struct sequence_point *points = record_decode_head(&decoder, record, &head)
                                        ? points_of(lines, process, head.id, &pdb)
                                        : NULL;
    struct inlinable_entry *entries = NULL;
    for (struct inlinable_entry entry; points && record_decode_entry(&decoder, &entry);) {
        entry.place = point_for(points, (uint64_t)entry.place + IL_OFFSET_BIAS)->line;
        arrput(entries, entry);
    }
    if (entries)
        record_write_list(out, RECORD_INLINABLE_LINES, &head, entries, arrlenu(entries));
    arrfree(entries);
    arrfree(points);
}

void source_lines_add_il_map(struct source_lines *lines, const struct recorded_process *process,
                             struct record record, struct buffer *out)
{
    struct record_decoder decoder = {0};
    struct id_record head;
    const struct metadata *pdb;
    struct sequence_point *points = record_decode_head(&decoder, record, &head)
                                        ? points_of(lines, process, head.id, &pdb)
                                        : NULL;
    if (!points)
        return;

    const struct recorded_code *code = &process->code[head.id - 1];
    struct il_range *ranges = read_ranges(&decoder);
    struct line_entry *entries = NULL;
    const struct sequence_point *previous = NULL;
    uint32_t previous_offset = 0;
    for (size_t i = 0; i < arrlenu(ranges); i++) {
        /* An epilogue, or code that the JIT put between statements, belongs to the line before. */
        const struct sequence_point *point = point_for(points, ranges[i].il);
        if (ranges[i].il == IL_NONE || ranges[i].il == IL_EPILOGUE || point == previous)
            continue;
        struct line_entry entry = {ranges[i].native_offset - previous_offset, point->line,
                                   define_document(lines, code->module, pdb, point->document, out)};
        arrput(entries, entry);
        previous = point;
        previous_offset = ranges[i].native_offset;
    }
    record_write_list(out, RECORD_LINES, &head, entries, arrlenu(entries));
    arrfree(entries);
    arrfree(ranges);
    arrfree(points);
}

static bool free_pdb(void *value, void *context)
{
    (void)context;
    buffer_free(&((struct pdb_file *)value)->bytes);
    free(value);
    return true;
}

void source_lines_free(struct source_lines *lines)
{
    idmap_sweep(&lines->pdb_by_module, free_pdb, NULL);
    idmap_free(&lines->pdb_by_module);
    idmap_free(&lines->document_ids);
}
