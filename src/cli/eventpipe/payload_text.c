#include "cli/eventpipe/payload_text.h"

#include "cli/support/literal.h"
#include "cli/support/text.h"
#include "shared/values/spelled.h"

#include <inttypes.h>

static void add_spelled(struct spelled spelled, bool quoted, struct buffer *out)
{
    buffer_add_text(out, quoted ? "\"" : "");
    buffer_add_text(out, spelled.text);
    buffer_add_text(out, quoted ? "\"" : "");
}

static struct spelled spell_file_time(uint64_t ticks)
{
    const uint64_t ticks_to_1601 = 504911232000000000;
    const uint64_t in_utc = UINT64_C(1) << 62;
    return spell_date_time((ticks + ticks_to_1601) % in_utc | in_utc);
}

static struct spelled spell_calendar(struct span bytes)
{
    enum { YEAR, MONTH, WEEKDAY, DAY, HOUR, MINUTE, SECOND, MILLISECOND, PARTS };
    uint16_t parts[PARTS];
    memcpy(parts, bytes.data, sizeof(parts));
    struct spelled out;
    snprintf(out.text, sizeof(out.text), "%04u-%02u-%02uT%02u:%02u:%02u.%03uZ", parts[YEAR],
             parts[MONTH], parts[DAY], parts[HOUR], parts[MINUTE], parts[SECOND],
             parts[MILLISECOND]);
    return out;
}

static struct spelled spell_decimal_bytes(struct span bytes)
{
    struct cursor c = cursor_over(bytes);
    uint32_t flags = cursor_u32(&c);
    uint32_t high = cursor_u32(&c);
    return spell_decimal(flags, high, cursor_u64(&c));
}

static void add_integer(const struct payload_value *value, bool json, struct buffer *out)
{
    bool is_negative = value->form == PAYLOAD_SIGNED && (int64_t)value->number < 0;
    if (!json && value->field->choices) {
        buffer_add_text(out, format_choice(value->field->choices, value->number).text);
    } else if (!json && value->form == PAYLOAD_ADDRESS) {
        buffer_add_format(out, "0x%" PRIx64, value->number);
    } else {
        buffer_add(out, "-", is_negative);
        literal_add_unsigned(is_negative ? -value->number : value->number, out);
    }
}

static void add_bytes(const struct payload_value *value, struct buffer *out)
{
    buffer_add_byte(out, '"');
    if (value->form == PAYLOAD_UTF16)
        literal_add_units(value->bytes, out);
    else if (value->form == PAYLOAD_UTF8)
        literal_add_escaped(value->bytes, '"', out);
    for (size_t i = 0; value->form == PAYLOAD_RAW && i < 2 * value->bytes.size; i++)
        buffer_add(out, &"0123456789abcdef"[value->bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15], 1);
    buffer_add_byte(out, '"');
}

static void add_value(const struct payload_value *value, bool json, struct buffer *out);

static void add_members(const struct payload_value *holder, bool json, struct buffer *out)
{
    bool is_object = holder->form == PAYLOAD_OBJECT;
    const char *separator = "";
    FOR_EACH_MEMBER (member, holder) {
        /* Every runtime event has this field, and it is of no use to a reader. */
        if (!json && is_object && strcmp(member->field->name, "ClrInstanceID") == 0)
            continue;
        buffer_add_text(out, separator);
        separator = json ? "," : is_object ? " " : ", ";
        if (is_object && json)
            literal_add_quoted(span_of_string(member->field->name), out);
        else if (is_object)
            literal_add_escaped(span_of_string(member->field->name), '\\', out);
        buffer_add(out, json ? ":" : "=", is_object);
        add_value(member, json, out);
    }
}

static void add_value(const struct payload_value *value, bool json, struct buffer *out)
{
    switch (value->form) {
    case PAYLOAD_UNSIGNED:
    case PAYLOAD_SIGNED:
    case PAYLOAD_ADDRESS:
        add_integer(value, json, out);
        break;
    case PAYLOAD_BOOL:
        buffer_add_text(out, value->number ? "true" : "false");
        break;
    case PAYLOAD_SINGLE:
    case PAYLOAD_DOUBLE:
        literal_add_real(value_real(value), value->form == PAYLOAD_DOUBLE, json, out);
        break;
    case PAYLOAD_FILE_TIME:
        add_spelled(spell_file_time(value->number), json, out);
        break;
    case PAYLOAD_CALENDAR:
        add_spelled(spell_calendar(value->bytes), json, out);
        break;
    case PAYLOAD_GUID:
        add_spelled(spell_guid(value->bytes.data), json, out);
        break;
    case PAYLOAD_DECIMAL:
        add_spelled(spell_decimal_bytes(value->bytes), false, out);
        break;
    case PAYLOAD_OBJECT:
    case PAYLOAD_ARRAY:
        buffer_add_byte(out, value->form == PAYLOAD_OBJECT ? '{' : '[');
        add_members(value, json, out);
        buffer_add_byte(out, value->form == PAYLOAD_OBJECT ? '}' : ']');
        break;
    default:
        add_bytes(value, out);
    }
}

void payload_add_text(const struct payload *payload, struct buffer *out)
{
    add_members(payload->values, false, out);
}

void payload_add_json(const struct payload *payload, struct buffer *out)
{
    add_value(payload->values, true, out);
}

void payload_add_value(const struct payload_value *value, struct buffer *out)
{
    add_value(value, false, out);
}
