#include "shared/format/record_decoder.h"

#include "shared/base/clock.h"

void stream_state_free(struct stream_state *stream)
{
    buffer_free(&stream->labels);
    *stream = (struct stream_state){0};
}

/* A recording is mostly numbers of up to three bytes, so those skip the general loop. */
static inline uint64_t read_number(struct cursor *c)
{
    uint64_t value = 0;
    for (size_t size = 0; size < 3 && size < c->left;) {
        uint8_t byte = c->at[size];
        value |= (uint64_t)(byte & 0x7f) << 7 * size++;
        if (byte < 0x80) {
            c->at += size;
            c->left -= size;
            return value;
        }
    }
    return cursor_uleb(c);
}

/* Returns zero for a value that is out of range, so that a caller cannot index with it. */
static inline uint64_t checked(struct record_decoder *decoder, uint64_t value, uint64_t lowest,
                               uint64_t highest)
{
    if ((value >= lowest && value <= highest) || !decoder->id_counts)
        return value;
    cursor_fail(&decoder->body);
    return 0;
}

static inline uint64_t count_of(const struct record_decoder *decoder, enum definition_kind kind)
{
    return decoder->id_counts ? decoder->id_counts[kind] : 0;
}

static void read_arguments(struct record_decoder *decoder, struct recorded_callback *callback)
{
    memset(callback->arguments, 0, sizeof(callback->arguments));
    for (uint64_t i = 0, count = read_number(&decoder->body); i < count && !decoder->body.failed;
         i++) {
        enum definition_kind kind = callback_argument_refers_to(callback->slot, i);
        uint64_t value = read_number(&decoder->body);
        if (kind != DEFINITION_KINDS)
            value = checked(decoder, value, 0, count_of(decoder, kind));
        if (i < MAX_CALLBACK_ARGUMENTS)
            callback->arguments[i] = value;
    }
}

static uint64_t read_labels(struct record_decoder *decoder)
{
    if (!cursor_more(&decoder->labels))
        return 0;
    uint64_t id = read_number(&decoder->labels);
    if (decoder->labels.failed)
        cursor_fail(&decoder->body);
    return checked(decoder, id, 0, count_of(decoder, DEFINITION_LABEL_SET));
}

static inline uint64_t read_integer(struct record_decoder *decoder,
                                    const struct record_field *field)
{
    struct cursor *c = &decoder->body;
    uint64_t count = count_of(decoder, field->refers_to);
    switch (field->type) {
    case STORED_NUMBER:
        return checked(decoder, read_number(c), field->lowest, field->highest);
    case STORED_ID:
    case STORED_OWNER_ID:
        return checked(decoder, read_number(c), field->lowest, count);
    case STORED_NEW_ID:
        return checked(decoder, read_number(c), count + 1, count + 1);
    case STORED_RENAMABLE_ID:
        return checked(decoder, read_number(c), 1, count + 1);
    case STORED_LABELS:
        return read_labels(decoder);
    case STORED_FLAG:
        return read_number(c) != 0;
    case STORED_HASH:
        return cursor_u64(c);
    case STORED_TIME_STEP_US:
        return (*decoder->last_time += (uint64_t)cursor_sleb(c)) * NS_PER_US;
    case STORED_TIME_STEP_NS:
        return *decoder->last_time += (uint64_t)cursor_sleb(c);
    default:
        return cursor_uleb(c);
    }
}

static bool decode(struct record_decoder *decoder, const struct record_layout *layout, void *fields)
{
    struct cursor *c = &decoder->body;
    for (size_t i = 0; i < layout->count; i++) {
        const struct record_field *field = &layout->fields[i];
        if (field->may_be_missing && !cursor_more(c))
            break;
        if (field->type == STORED_BYTES || field->type == STORED_REST) {
            struct span span = field->type == STORED_BYTES ? cursor_block(c) : cursor_rest(c);
            memcpy((uint8_t *)fields + field->offset, &span, sizeof(span));
        } else if (field->type == STORED_ARGUMENTS) {
            read_arguments(decoder, fields);
        } else {
            record_field_store(field, fields, read_integer(decoder, field));
        }
    }
    return !c->failed;
}

/* Hands the record any labels that came just before it. False if it holds labels itself. */
static bool follow_stream(struct record_decoder *decoder, uint64_t kind)
{
    struct stream_state *stream = decoder->stream;
    decoder->last_time = decoder->schema ? &stream->last_times[kind] : NULL;
    decoder->labels =
        cursor_over(stream->next_has_labels ? buffer_span(&stream->labels) : (struct span){0});
    stream->next_has_labels = kind == RECORD_ENTRY_LABELS;
    if (!stream->next_has_labels)
        return true;
    buffer_truncate(&stream->labels, 0);
    buffer_add_span(&stream->labels, cursor_rest(&decoder->body));
    return false;
}

bool record_decode_head(struct record_decoder *decoder, struct record record, void *head)
{
    decoder->schema = record_schema_of(record.kind);
    decoder->body = record.body;
    if (decoder->stream && !follow_stream(decoder, record.kind))
        return false;
    return decoder->schema && decode(decoder, &decoder->schema->head, head);
}

bool record_decode_entry(struct record_decoder *decoder, void *entry)
{
    const struct record_layout *layout = &decoder->schema->entry;
    return layout->count && cursor_more(&decoder->body) && decode(decoder, layout, entry);
}

bool record_read_fields(struct record record, void *head)
{
    return record_decode_head(&(struct record_decoder){0}, record, head);
}

bool layout_decode(const struct record_layout *layout, struct cursor *bytes, void *fields)
{
    struct record_decoder decoder = {.body = *bytes};
    bool is_whole = decode(&decoder, layout, fields);
    *bytes = decoder.body;
    return is_whole;
}
