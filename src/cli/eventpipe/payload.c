#include "cli/eventpipe/payload.h"

#include "cli/eventpipe/utf16.h"
#include "cli/support/literal.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

#include <math.h>

/* Arrays of empty objects could otherwise make billions of values from a few bytes. */
enum { MAX_VALUES_A_BYTE = 32 };

struct decoder {
    struct payload *payload;
    const struct event_type *type;
    struct span whole;
    unsigned dialect;
    uint64_t widened; /* a bit for each field that takes four bytes, though its type has fewer */
    size_t max_values;
    size_t farthest; /* the end of the last array that is stored outside the sequence of fields */
};

static uint64_t take_signed(struct cursor *c, size_t size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (cursor_uint(c, size) ^ sign) - sign;
}

#define NUMBER(form_, number_) ((struct payload_value){.form = (form_), .number = (number_)})
#define BYTES(form_, bytes_) ((struct payload_value){.form = (form_), .bytes = (bytes_)})

static struct payload_value take_bool(const struct decoder *decoder, struct cursor *c)
{
    uint64_t number = cursor_uint(c, decoder->dialect & DIALECT_SELF_DESCRIBING ? 1 : 4);
    /* Any number but 0 or 1 suggests that we are trying the wrong dialect. */
    if (number > 1 && decoder->type->possible_dialects)
        cursor_fail(c);
    return NUMBER(PAYLOAD_BOOL, number != 0);
}

static struct payload_value take_scalar(const struct decoder *decoder, enum field_code code,
                                        struct cursor *c)
{
    switch (code) {
    case FIELD_I8:
    case FIELD_I16:
    case FIELD_I32:
    case FIELD_I64:
        return NUMBER(PAYLOAD_SIGNED, take_signed(c, (size_t)1 << (code - FIELD_I8) / 2));
    case FIELD_VARINT: {
        uint64_t zigzag = cursor_uleb(c);
        return NUMBER(PAYLOAD_SIGNED, zigzag >> 1 ^ -(zigzag & 1));
    }
    case FIELD_VARUINT:
        return NUMBER(PAYLOAD_UNSIGNED, cursor_uleb(c));
    case FIELD_POINTER:
    case FIELD_HANDLE:
        return NUMBER(PAYLOAD_ADDRESS,
                      cursor_uint(c, code == FIELD_HANDLE ? 8 : decoder->type->pointer_size));
    case FIELD_BOOL:
        return take_bool(decoder, c);
    case FIELD_BOOL8:
        return NUMBER(PAYLOAD_BOOL, cursor_u8(c) != 0);
    case FIELD_SINGLE:
        return NUMBER(PAYLOAD_SINGLE, cursor_u32(c));
    case FIELD_DOUBLE:
        return NUMBER(PAYLOAD_DOUBLE, cursor_u64(c));
    case FIELD_DECIMAL:
        return decoder->dialect & DIALECT_SELF_DESCRIBING
                   ? NUMBER(PAYLOAD_DOUBLE, cursor_u64(c))
                   : BYTES(PAYLOAD_DECIMAL, cursor_bytes(c, 16));
    case FIELD_TIME:
        return decoder->dialect & DIALECT_CALENDAR ? BYTES(PAYLOAD_CALENDAR, cursor_bytes(c, 16))
                                                   : NUMBER(PAYLOAD_FILE_TIME, cursor_u64(c));
    case FIELD_GUID:
        return BYTES(PAYLOAD_GUID, cursor_bytes(c, 16));
    case FIELD_CHAR:
        return BYTES(PAYLOAD_UTF16, cursor_bytes(c, 2));
    case FIELD_UTF8_UNIT:
        return BYTES(PAYLOAD_UTF8, cursor_bytes(c, 1));
    case FIELD_STRING:
        return BYTES(PAYLOAD_UTF16, cursor_utf16(c));
    default:
        return NUMBER(PAYLOAD_UNSIGNED, cursor_uint(c, (size_t)1 << (code - FIELD_U8) / 2));
    }
}

static void take_value(struct decoder *decoder, uint32_t index, struct cursor *c);

/* We treat an array of characters as text, and drop the trailing NULs that C programs add. */
static struct payload_value take_text(enum field_code unit, uint64_t length, struct cursor *c)
{
    size_t width = unit == FIELD_CHAR ? 2 : 1;
    struct span text = cursor_bytes(c, length == UINT64_MAX ? c->left : length * width);
    while (text.size >= width && !(text.data[text.size - 1] | text.data[text.size - width]))
        text.size -= width;
    return BYTES(unit == FIELD_CHAR ? PAYLOAD_UTF16 : PAYLOAD_UTF8, text);
}

/* A length of UINT64_MAX means all remaining elements. */
static struct payload_value take_elements(struct decoder *decoder, uint32_t element,
                                          uint64_t length, struct cursor *c)
{
    enum field_code code = decoder->type->fields[element].code;
    if (code == FIELD_CHAR || code == FIELD_UTF8_UNIT)
        return take_text(code, length, c);
    for (uint64_t i = 0; !c->failed && (length == UINT64_MAX ? cursor_more(c) : i < length); i++)
        take_value(decoder, element, c);
    return NUMBER(PAYLOAD_ARRAY, 0);
}

static struct payload_value take_out_of_line_array(struct decoder *decoder, uint32_t index,
                                                   struct cursor *c)
{
    size_t offset = cursor_u16(c);
    size_t size = cursor_u16(c);
    if (decoder->type->fields[index].code == FIELD_RELATIVE_ARRAY && c->at)
        offset += (size_t)(c->at - decoder->whole.data);
    struct span bytes = span_slice(decoder->whole, offset, size);
    struct cursor elements = cursor_over(bytes);
    struct payload_value value = take_elements(decoder, index + 1, UINT64_MAX, &elements);
    if (!bytes.data || elements.failed)
        cursor_fail(c);
    decoder->farthest = offset + size > decoder->farthest ? offset + size : decoder->farthest;
    return value;
}

static void take_members(struct decoder *decoder, uint32_t index, struct cursor *c)
{
    const struct field *fields = decoder->type->fields;
    for (uint32_t i = index + 1; i < fields[index].end && !c->failed; i = fields[i].end)
        take_value(decoder, i, c);
}

static struct payload_value take_widened(const struct decoder *decoder, enum field_code code,
                                         struct cursor *c)
{
    struct cursor narrow = *c;
    struct payload_value value = take_scalar(decoder, code, &narrow);
    if (cursor_u32(c) != (uint32_t)value.number)
        cursor_fail(c);
    return value;
}

static struct payload_value take_content(struct decoder *decoder, uint32_t index, struct cursor *c)
{
    const struct field *field = &decoder->type->fields[index];
    if (index < 64 && (decoder->widened >> index & 1))
        return take_widened(decoder, field->code, c);
    switch (field->code) {
    case FIELD_OBJECT:
        take_members(decoder, index, c);
        return NUMBER(PAYLOAD_OBJECT, 0);
    case FIELD_ARRAY:
        return take_elements(decoder, index + 1, cursor_u16(c), c);
    case FIELD_FIXED_ARRAY:
        return take_elements(decoder, index + 1, field->length, c);
    case FIELD_COUNTED_ARRAY:
        return take_elements(decoder, index + 1, decoder->payload->latest[field->length], c);
    case FIELD_RELATIVE_ARRAY:
    case FIELD_ABSOLUTE_ARRAY:
        return take_out_of_line_array(decoder, index, c);
    default:
        return take_scalar(decoder, field->code, c);
    }
}

static void take_value(struct decoder *decoder, uint32_t index, struct cursor *c)
{
    struct payload *payload = decoder->payload;
    size_t place = arrlenu(payload->values);
    if (place > decoder->max_values) {
        cursor_fail(c);
        return;
    }
    arrput(payload->values, (struct payload_value){0});
    struct payload_value value = take_content(decoder, index, c);
    value.field = &decoder->type->fields[index];
    value.size = (uint32_t)(arrlenu(payload->values) - place);
    payload->values[place] = value;
    payload->latest[index] = value.number;
}

static void start_over(struct payload *payload)
{
    arrsetlen(payload->values, 1);
    *payload->values = NUMBER(PAYLOAD_OBJECT, 0);
}

static bool try_dialect(struct payload *payload, const struct trace_event *event, unsigned dialect,
                        uint64_t widened)
{
    const struct event_type *type = event->type;
    size_t count = arrlenu(type->fields);
    struct decoder decoder = {.payload = payload,
                              .type = type,
                              .whole = event->payload,
                              .dialect = dialect | type->dialect,
                              .widened = widened,
                              .max_values = count + MAX_VALUES_A_BYTE * event->payload.size};
    struct cursor c = cursor_over(event->payload);
    start_over(payload);
    for (uint32_t i = 0; i < count && !c.failed && (c.left || !type->is_layout_ours);
         i = type->fields[i].end) {
        /* EventSource.Write() puts its values in an object without a name. */
        bool is_wrapper = type->fields[i].code == FIELD_OBJECT && !*type->fields[i].name;
        (is_wrapper ? take_members : take_value)(&decoder, i, &c);
    }
    return !c.failed && (!c.left || type->is_layout_ours || decoder.farthest);
}

/* We accept a dialect if it consumes the payload exactly, and try the provider's last first. */
static bool try_dialects(struct payload *payload, const struct trace_event *event)
{
    unsigned possible = event->type->possible_dialects;
    unsigned *last = &event->type->provider->dialect;
    for (unsigned change = 0; change <= possible; change++) {
        if (!(change & ~possible) && try_dialect(payload, event, (*last ^ change) & possible, 0)) {
            *last ^= change;
            return true;
        }
    }
    return false;
}

/*
 * EventSource describes an enum by its underlying type, but writes one smaller than an int as an
 * int. So we try widening each subset of the small fields.
 */
static bool try_small_enums(struct payload *payload, const struct trace_event *event)
{
    enum { MAX_CANDIDATES = 6 };
    const struct field *fields = event->type->fields;
    uint64_t small = 0;
    for (uint32_t i = 0; i < arrlenu(fields) && i < 64; i = fields[i].end)
        small |= fields[i].code >= FIELD_I8 && fields[i].code <= FIELD_U16 ? UINT64_C(1) << i : 0;
    if (event->type->is_layout_ours || __builtin_popcountll(small) > MAX_CANDIDATES)
        return false;
    for (uint64_t subset = small; subset; subset = (subset - 1) & small) {
        if (try_dialect(payload, event, 0, subset))
            return true;
    }
    return false;
}

void payload_decode(struct payload *payload, const struct trace_event *event)
{
    static const struct field undecoded = {.name = UNDECODED};
    arrsetlen(payload->latest, arrlenu(event->type->fields) + 1);
    if (!try_dialects(payload, event) && !try_small_enums(payload, event)) {
        start_over(payload);
        arrput(payload->values,
               ((struct payload_value){&undecoded, PAYLOAD_RAW, 1, 0, event->payload}));
    }
    payload->values->size = (uint32_t)arrlenu(payload->values);
}

void payload_free(struct payload *payload)
{
    arrfree(payload->values);
    arrfree(payload->latest);
    for (size_t i = 0; i < COUNT_OF(payload->texts); i++)
        buffer_free(&payload->texts[i]);
}

const struct payload_value *payload_member(const struct payload_value *object, const char *name)
{
    if (!object || object->form != PAYLOAD_OBJECT)
        return NULL;
    FOR_EACH_MEMBER (member, object) {
        if (strcmp(member->field->name, name) == 0)
            return member;
    }
    return NULL;
}

uint64_t value_integer(const struct payload_value *value)
{
    return value && value->form <= PAYLOAD_BOOL ? value->number : 0;
}

double value_real(const struct payload_value *value)
{
    if (!value || value->form > PAYLOAD_DOUBLE)
        return NAN;
    if (value->form >= PAYLOAD_SINGLE)
        return real_of_bits(value->number, value->form == PAYLOAD_DOUBLE);
    return value->form == PAYLOAD_SIGNED ? (double)(int64_t)value->number : (double)value->number;
}

const char *value_text(struct payload *payload, const struct payload_value *value)
{
    struct buffer *text = &payload->texts[payload->next_text++ % COUNT_OF(payload->texts)];
    buffer_truncate(text, 0);
    if (value && value->form == PAYLOAD_UTF16) {
        utf16_add_as_utf8(value->bytes, text);
    } else if (value && value->form == PAYLOAD_UTF8) {
        char *valid = text_from_bytes(value->bytes);
        buffer_add_text(text, valid);
        free(valid);
    }
    return buffer_text(text);
}
