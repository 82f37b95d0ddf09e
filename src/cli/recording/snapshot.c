#include "cli/recording/snapshot.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"

static int compare_fields(const void *a, const void *b)
{
    return COMPARE(((const struct recorded_field *)a)->offset,
                   ((const struct recorded_field *)b)->offset);
}

static void take_type(struct recorded_snapshot *snapshot, const struct heap_type_record *head,
                      struct record_decoder *decoder)
{
    if (head->id != arrlenu(snapshot->types) + 1) {
        cursor_fail(&decoder->body);
        return;
    }
    struct recorded_type type = {.name = text_from_bytes(head->name),
                                 .form = head->form,
                                 .method = text_from_bytes(head->method),
                                 .data_offset = head->data_offset,
                                 .stride = head->stride};
    struct cursor fields = cursor_over(head->fields);
    for (struct heap_field_entry field;
         cursor_more(&fields) && layout_decode(&heap_field_layout, &fields, &field);)
        arrput(type.fields, ((struct recorded_field){field.offset, text_from_bytes(field.name)}));
    ARRAY_SORT(type.fields, compare_fields);
    arrput(snapshot->types, type);
}

static void take_roots(struct recorded_snapshot *snapshot, struct record_decoder *decoder)
{
    for (struct heap_root_entry entry; record_decode_entry(decoder, &entry);) {
        struct recorded_root root = {entry.kind, entry.address, entry.key,
                                     text_from_bytes(entry.name)};
        arrput(snapshot->roots, root);
    }
}

static void take_strings(struct recorded_snapshot *snapshot, struct record_decoder *decoder)
{
    for (struct heap_string_entry entry; record_decode_entry(decoder, &entry);) {
        struct recorded_string string = {entry.hash, text_from_bytes(entry.text)};
        arrput(snapshot->strings, string);
    }
}

static void take_end(struct recorded_snapshot *snapshot, const struct heap_end_record *end)
{
    snapshot->time = end->time;
    snapshot->object_count = end->object_count;
    snapshot->has_sites = end->has_sites;
    snapshot->pause = end->pause;
    snapshot->pause_count = end->pause_count;
    snapshot->ended = true;
}

void snapshot_apply(struct recorded_snapshot *snapshot, uint64_t kind,
                    const union record_fields *head, struct record_decoder *decoder)
{
    switch (kind) {
    case RECORD_HEAP_TYPE:
        take_type(snapshot, &head->heap_type, decoder);
        break;
    case RECORD_HEAP_OBJECTS:
        buffer_add_span(&snapshot->objects, head->bytes.bytes);
        break;
    case RECORD_HEAP_ROOTS:
        take_roots(snapshot, decoder);
        break;
    case RECORD_HEAP_STRINGS:
        take_strings(snapshot, decoder);
        break;
    case RECORD_HEAP_DETAILS:
        for (struct heap_detail_entry detail; record_decode_entry(decoder, &detail);)
            arrput(snapshot->details, detail);
        break;
    case RECORD_HEAP_SITES:
        for (struct heap_site_entry site; record_decode_entry(decoder, &site);)
            arrput(snapshot->sites, site.node);
        break;
    case RECORD_HEAP_END:
        take_end(snapshot, &head->heap_end);
        break;
    default:
        break;
    }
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
    arrfree(snapshot->details);
    arrfree(snapshot->sites);
    buffer_free(&snapshot->objects);
}
