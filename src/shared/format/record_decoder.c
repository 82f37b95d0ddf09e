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

/* Adds the next step to the time of the stream's previous entry. */
static inline uint64_t read_step(struct record_decoder *decoder)
{
    enum { BITS_IN_A_BYTE = 7 };
    size_t left = decoder->body.left;
    uint64_t step = read_number(&decoder->body);
    size_t bits = BITS_IN_A_BYTE * (left - decoder->body.left);
    /* A signed number is stored in the same way, and its highest bit is the sign. */
    if (bits && bits < 64 && step >> (bits - 1))
        step |= UINT64_MAX << bits;
    return decoder->last_time ? *decoder->last_time += step : step;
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

static inline void read_arguments(struct record_decoder *decoder,
                                  struct recorded_callback *callback)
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

static inline uint64_t read_labels(struct record_decoder *decoder)
{
    if (!cursor_more(&decoder->labels))
        return 0;
    uint64_t id = read_number(&decoder->labels);
    if (decoder->labels.failed)
        cursor_fail(&decoder->body);
    return checked(decoder, id, 0, count_of(decoder, DEFINITION_LABEL_SET));
}

static inline void read_rare(struct record_decoder *decoder, const struct record_field *field,
                             void *fields)
{
    struct cursor *c = &decoder->body;
    if (field->type == STORED_BYTES || field->type == STORED_REST) {
        struct span span = field->type == STORED_BYTES ? cursor_block(c) : cursor_rest(c);
        memcpy((uint8_t *)fields + field->offset, &span, sizeof(span));
        return;
    }
    if (field->type == STORED_ARGUMENTS) {
        read_arguments(decoder, fields);
        return;
    }
    uint64_t value = field->type == STORED_HASH ? cursor_u64(c) : cursor_uleb(c);
    uint64_t last_id = count_of(decoder, field->refers_to);
    if (field->type == STORED_FLAG)
        value = value != 0;
    else if (field->type == STORED_NEW_ID)
        value = checked(decoder, value, last_id + 1, last_id + 1);
    else if (field->type == STORED_RENAMABLE_ID)
        value = checked(decoder, value, 1, last_id + 1);
    else if (field->type == STORED_OWNER_ID)
        value = checked(decoder, value, 1, last_id);
    record_field_store(field, fields, value);
}

/* This tests for the commonest types first. A switch measured slower, for its indirect jump. */
static inline bool decode_one(struct record_decoder *decoder, struct record_layout layout,
                              void *fields)
{
    struct cursor *c = &decoder->body;
    for (size_t i = 0; i < layout.count; i++) {
        const struct record_field *field = &layout.fields[i];
        uint64_t value;
        if (field->may_be_missing && !cursor_more(c)) {
            for (; field < layout.fields + layout.count; field++)
                memset((uint8_t *)fields + field->offset, 0, field->size);
            break;
        }
        if (field->type == STORED_ID || field->type == STORED_NUMBER) {
            uint64_t highest =
                field->type == STORED_ID ? count_of(decoder, field->refers_to) : field->highest;
            value = checked(decoder, read_number(c), field->lowest, highest);
        } else if (field->type == STORED_LABELS) {
            value = read_labels(decoder);
        } else if (field->type == STORED_TIME_STEP_US || field->type == STORED_TIME_STEP_NS) {
            value = read_step(decoder) * (field->type == STORED_TIME_STEP_US ? NS_PER_US : 1);
        } else {
            read_rare(decoder, field, fields);
            continue;
        }
        record_field_store(field, fields, value);
    }
    return !c->failed;
}

/* Decodes one struct, and then more while the body lasts. Returns how many were sound. */
static size_t decode(struct record_decoder *decoder, const struct record_layout *layout,
                     uint8_t *array, size_t room)
{
    /* A store to the array cannot change these copies, so the compiler keeps them in registers. */
    struct record_decoder own = *decoder;
    const struct record_layout own_layout = *layout;
    size_t count = 0;
    while (decode_one(&own, own_layout, array) && ++count < room && cursor_more(&own.body))
        array += own_layout.struct_size;
    decoder->body = own.body;
    decoder->labels = own.labels;
    return count;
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
    return decoder->schema && decode(decoder, &decoder->schema->head, head, 1);
}

size_t record_decode_entries(struct record_decoder *decoder, void *entries, size_t room)
{
    const struct record_layout *layout = &decoder->schema->entry;
    return layout->count && cursor_more(&decoder->body) ? decode(decoder, layout, entries, room)
                                                        : 0;
}

bool record_read_fields(struct record record, void *head)
{
    return record_decode_head(&(struct record_decoder){0}, record, head);
}

bool layout_decode(const struct record_layout *layout, struct cursor *bytes, void *fields)
{
    struct record_decoder decoder = {.body = *bytes};
    bool is_whole = decode(&decoder, layout, fields, 1);
    *bytes = decoder.body;
    return is_whole;
}
