#include "cli/recording/snapshot.h"

#include "cli/recording/fields.h"
#include "cli/recording/recording.h"
#include "cli/support/memory.h"

static int compare_fields(const void *a, const void *b)
{
    return COMPARE(((const struct recorded_field *)a)->offset,
                   ((const struct recorded_field *)b)->offset);
}

static void read_type(struct recorded_snapshot *snapshot, struct cursor *c)
{
    if (!read_between(c, arrlenu(snapshot->types) + 1, arrlenu(snapshot->types) + 1))
        return;
    struct recorded_type type = {.name = read_text(c)};
    type.form = read_between(c, 0, HEAP_FORM_ASYNC);
    type.method = read_text(c);
    type.data_offset = read_u32(c);
    type.stride = read_u32(c);
    for (struct cursor fields = cursor_over(cursor_block(c)); cursor_more(&fields);) {
        struct recorded_field field = {.offset = read_u32(&fields)};
        field.name = read_text(&fields);
        arrput(type.fields, field);
    }
    ARRAY_SORT(type.fields, compare_fields);
    arrput(snapshot->types, type);
}

static void read_root(struct recorded_snapshot *snapshot, struct cursor *c)
{
    struct recorded_root root = {.kind = read_u32(c)};
    root.address = cursor_uleb(c);
    root.key = cursor_uleb(c);
    root.name = read_text(c);
    arrput(snapshot->roots, root);
}

static void read_string(struct recorded_snapshot *snapshot, struct cursor *c)
{
    struct recorded_string string = {.hash = cursor_u64(c)};
    string.text = read_text(c);
    arrput(snapshot->strings, string);
}

static void read_end(struct recorded_snapshot *snapshot, struct cursor *c)
{
    snapshot->time = cursor_uleb(c);
    snapshot->object_count = cursor_uleb(c);
    snapshot->has_sites = cursor_uleb(c);
    snapshot->pause = cursor_uleb(c);
    snapshot->pause_count = cursor_uleb(c);
    snapshot->ended = !c->failed;
}

void snapshot_apply(struct recorded_process *process, uint64_t kind, struct cursor *c)
{
    struct recorded_snapshot *snapshot = &process->snapshot;
    if (kind == RECORD_HEAP_TYPE)
        read_type(snapshot, c);
    if (kind == RECORD_HEAP_OBJECTS)
        buffer_add_span(&snapshot->objects, cursor_rest(c));
    if (kind == RECORD_HEAP_END)
        read_end(snapshot, c);
    while (kind == RECORD_HEAP_ROOTS && cursor_more(c))
        read_root(snapshot, c);
    while (kind == RECORD_HEAP_STRINGS && cursor_more(c))
        read_string(snapshot, c);
    while (kind == RECORD_HEAP_SITES && cursor_more(c))
        arrput(snapshot->sites, read_between(c, 0, arrlenu(process->nodes)));
}

void snapshot_free(struct recorded_snapshot *snapshot)
{
    for (size_t i = 0; i < arrlenu(snapshot->types); i++) {
        struct recorded_type *type = &snapshot->types[i];
        for (size_t n = 0; n < arrlenu(type->fields); n++)
            free(type->fields[n].name);
        arrfree(type->fields);
        free(type->name);
        free(type->method);
    }
    for (size_t i = 0; i < arrlenu(snapshot->roots); i++)
        free(snapshot->roots[i].name);
    for (size_t i = 0; i < arrlenu(snapshot->strings); i++)
        free(snapshot->strings[i].text);
    arrfree(snapshot->types);
    arrfree(snapshot->roots);
    arrfree(snapshot->strings);
    arrfree(snapshot->sites);
    buffer_free(&snapshot->objects);
}
