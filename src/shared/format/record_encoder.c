#include "shared/format/record_encoder.h"

#include "shared/base/clock.h"

static void add_step(struct buffer *out, uint64_t time, uint64_t *last_time)
{
    buffer_add_sleb(out, (int64_t)(time - *last_time));
    *last_time = time;
}

static void add_arguments(struct buffer *out, const struct recorded_callback *callback)
{
    size_t count = 0;
    while (callback->slot < CALLBACK_SLOTS && count < MAX_CALLBACK_ARGUMENTS &&
           callback_types[callback->slot].parameters[count].type != ARGUMENT_NONE)
        count++;
    buffer_add_uleb(out, count);
    for (size_t i = 0; i < count; i++)
        buffer_add_uleb(out, callback->arguments[i]);
}

static struct span load_span(const struct record_field *field, const void *fields)
{
    struct span span;
    memcpy(&span, (const uint8_t *)fields + field->offset, sizeof(span));
    return span;
}

/* A reader takes a missing flag or number for zero, so we leave out such zeros at the end. */
static size_t count_to_write(const struct record_layout *layout, const void *fields)
{
    const struct record_field *end = layout->fields + layout->count;
    while (end > layout->fields && end[-1].may_be_missing &&
           (end[-1].type == STORED_FLAG || end[-1].type == STORED_NUMBER) &&
           !record_field_load(end - 1, fields))
        end--;
    return (size_t)(end - layout->fields);
}

/* Returns the id of the struct's label set, which is not stored with its other fields. */
static uint64_t encode(const struct record_layout *layout, const void *fields, uint64_t *last_time,
                       struct buffer *out)
{
    uint64_t labels = 0;
    for (size_t i = 0, count = layout->count ? count_to_write(layout, fields) : 0; i < count; i++) {
        const struct record_field *field = &layout->fields[i];
        switch (field->type) {
        case STORED_HASH:
            buffer_add_uint(out, record_field_load(field, fields), sizeof(uint64_t));
            break;
        case STORED_BYTES:
            buffer_add_block(out, load_span(field, fields));
            break;
        case STORED_REST:
            buffer_add_span(out, load_span(field, fields));
            break;
        case STORED_TIME_STEP_US:
            add_step(out, record_field_load(field, fields) / NS_PER_US, last_time);
            break;
        case STORED_TIME_STEP_NS:
            add_step(out, record_field_load(field, fields), last_time);
            break;
        case STORED_LABELS:
            labels = record_field_load(field, fields);
            break;
        case STORED_ARGUMENTS:
            add_arguments(out, fields);
            break;
        default:
            buffer_add_uleb(out, record_field_load(field, fields));
        }
    }
    return labels;
}

void layout_encode(const struct record_layout *layout, const void *fields, struct buffer *out)
{
    encode(layout, fields, &(uint64_t){0}, out);
}

void record_write_list(struct buffer *out, enum record_kind kind, const void *head,
                       const void *entries, size_t count)
{
    const struct record_schema *schema = record_schema_of(kind);
    size_t body = record_begin(out, kind);
    layout_encode(&schema->head, head, out);
    for (size_t i = 0; i < count; i++)
        layout_encode(&schema->entry, (const uint8_t *)entries + i * schema->entry.struct_size,
                      out);
    record_end(out, body);
}

void record_write_fields(struct buffer *out, enum record_kind kind, const void *head)
{
    record_write_list(out, kind, head, NULL, 0);
}

void record_encode_entry(struct buffer *entries, enum record_kind kind, const void *entry)
{
    layout_encode(&record_schema_of(kind)->entry, entry, entries);
}

void record_batch_add(struct record_batch *batch, const void *entry)
{
    uint64_t labels =
        encode(&record_schema_of(batch->kind)->entry, entry, &batch->last_time, &batch->entries);
    batch->count++;
    while (labels && batch->label_count < batch->count) {
        union record_fields set = {0};
        if (++batch->label_count == batch->count)
            set.id.id = (uint32_t)labels;
        layout_encode(&record_schema_of(RECORD_ENTRY_LABELS)->entry, &set, &batch->labels);
    }
}

void record_batch_write(struct record_batch *batch, const void *head, struct buffer *out)
{
    if (batch->label_count)
        record_write(out, RECORD_ENTRY_LABELS, buffer_span(&batch->labels));
    size_t body = record_begin(out, batch->kind);
    layout_encode(&record_schema_of(batch->kind)->head, head, out);
    buffer_add_span(out, buffer_span(&batch->entries));
    record_end(out, body);
    out->failed |= batch->entries.failed || batch->labels.failed;
    buffer_truncate(&batch->entries, 0);
    buffer_truncate(&batch->labels, 0);
    batch->count = batch->label_count = 0;
}

void record_batch_free(struct record_batch *batch)
{
    buffer_free(&batch->entries);
    buffer_free(&batch->labels);
    *batch = (struct record_batch){.kind = batch->kind};
}
