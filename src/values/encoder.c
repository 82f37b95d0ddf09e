#include "values/encoder.h"

#include <inttypes.h>
#include <stdio.h>

/* A hash table may have any number of free entries before its first live one. */
enum {
    VARIABLE_SIZE = 4096,
    ROOM_FOR_AN_ITEM = 128,
    MAX_ENTRIES_SEEN = 20000,
    MAX_EXCEPTION_MESSAGE = 1000
};

static void add_value(struct encoder *encoder, struct value value, uint64_t depth,
                      bool approximate);

static void add_text(struct encoder *encoder, enum value_tag tag, const char *text)
{
    buffer_add_byte(encoder->out, (uint8_t)tag);
    buffer_add_block(encoder->out, span_of_string(text ? text : ""));
}

static bool has_room(const struct encoder *encoder)
{
    return encoder->out->size < encoder->limit;
}

static void add_end(struct encoder *encoder, uint64_t left_out)
{
    buffer_add_byte(encoder->out, VALUE_END);
    buffer_add_uleb(encoder->out, left_out);
    encoder->cut |= left_out > 0;
}

static void add_unreached(struct encoder *encoder, enum reach reach)
{
    if (reach == REACHED_NULL)
        buffer_add_byte(encoder->out, VALUE_NULL);
    else
        add_text(encoder, VALUE_UNKNOWN, "cannot be read");
}

static void add_primitive(struct encoder *encoder, struct value value)
{
    struct buffer *out = encoder->out;
    CorElementType element = value.type.element;
    uint64_t bits = value_bits(value);
    if (element == ELEMENT_TYPE_BOOLEAN) {
        buffer_add_byte(out, bits ? VALUE_TRUE : VALUE_FALSE);
    } else if (element == ELEMENT_TYPE_R4 || element == ELEMENT_TYPE_R8) {
        buffer_add_byte(out, element == ELEMENT_TYPE_R4 ? VALUE_FLOAT : VALUE_DOUBLE);
        buffer_add(out, &bits, value_type_size(value.type));
    } else if (element == ELEMENT_TYPE_PTR) {
        char address[24];
        snprintf(address, sizeof(address), "0x%" PRIx64, bits);
        add_text(encoder, VALUE_SYMBOL, address);
    } else if (element_is_signed(element)) {
        buffer_add_byte(out, VALUE_SIGNED);
        buffer_add_sleb(out, (int64_t)bits);
    } else {
        buffer_add_byte(out, element == ELEMENT_TYPE_CHAR ? VALUE_CHAR : VALUE_UNSIGNED);
        buffer_add_uleb(out, bits);
    }
}

static void add_enum(struct encoder *encoder, struct value value)
{
    struct buffer name = {0};
    if (value_add_enum_name(value, &name))
        add_text(encoder, VALUE_SYMBOL, buffer_text(&name));
    else
        add_primitive(encoder, value);
    buffer_free(&name);
}

static void add_string(struct encoder *encoder, const struct items *chars, uint64_t most)
{
    size_t room = has_room(encoder) ? (encoder->limit - encoder->out->size) / sizeof(uint16_t) : 0;
    uint32_t count = chars->count < most ? chars->count : (uint32_t)most;
    count = count < room ? count : (uint32_t)room;
    if (!items_are_readable(chars, count, encoder->source)) {
        add_unreached(encoder, NOT_READABLE);
        return;
    }
    if (count && count < chars->count &&
        (value_bits(items_at(chars, count - 1)) & 0xfc00) == 0xd800)
        count--;
    buffer_add_byte(encoder->out, VALUE_STRING);
    buffer_add_uleb(encoder->out, chars->count);
    buffer_add_block(encoder->out, (struct span){chars->first.at, count * sizeof(uint16_t)});
    encoder->cut |= count < chars->count;
}

static uint32_t most_items(const struct encoder *encoder, uint32_t count, uint64_t depth)
{
    return depth == 0                          ? 0
           : count < encoder->limits.max_items ? count
                                               : (uint32_t)encoder->limits.max_items;
}

/* `lengths` has those of the `rank` dimensions that are left. A single one is in `items`. */
static void add_list(struct encoder *encoder, struct items items, uint64_t depth,
                     const uint32_t *lengths, uint32_t rank)
{
    uint32_t count = rank > 1 ? lengths[0] : items.count;
    uint32_t most = most_items(encoder, count, depth);
    if (!items_are_readable(&items, most, encoder->source)) {
        add_unreached(encoder, NOT_READABLE);
        return;
    }
    buffer_add_byte(encoder->out, VALUE_LIST);
    uint32_t done = 0;
    for (; done < most && has_room(encoder); done++) {
        uint32_t row = items.count / count;
        if (rank > 1)
            add_list(encoder, (struct items){items_at(&items, done * row), items.stride, row},
                     depth, lengths + 1, rank - 1);
        else
            add_value(encoder, items_at(&items, done), depth - 1, false);
    }
    add_end(encoder, count - done);
}

static void add_table(struct encoder *encoder, struct value table, const struct items *entries,
                      uint64_t depth)
{
    bool is_map = value_form(table) == FORM_DICTIONARY;
    const struct shape *entry = entries->first.type.shape;
    const struct field *next =
        entry ? shape_field(entry, span_of_string(is_map ? "next" : "Next")) : NULL;
    const struct field *key =
        entry ? shape_field(entry, span_of_string(is_map ? "key" : "Value")) : NULL;
    const struct field *value =
        entry ? shape_field(entry, span_of_string(is_map ? "value" : "Value")) : NULL;
    uint32_t seen = entries->count < MAX_ENTRIES_SEEN ? entries->count : MAX_ENTRIES_SEEN;
    if (seen && !(next && key && value && items_are_readable(entries, seen, encoder->source))) {
        add_unreached(encoder, NOT_READABLE);
        return;
    }
    uint32_t freed = (uint32_t)value_part(table, 2);
    uint32_t count = freed < entries->count ? entries->count - freed : 0;
    uint32_t done = 0;
    buffer_add_byte(encoder->out, is_map ? VALUE_MAP : VALUE_LIST);
    for (uint32_t i = 0; i < seen && done < most_items(encoder, count, depth) && has_room(encoder);
         i++) {
        /* A free entry's link is below -1. */
        if ((int64_t)value_bits(value_field(items_at(entries, i), next)) < -1)
            continue;
        add_value(encoder, value_field(items_at(entries, i), key), depth - 1, false);
        if (is_map)
            add_value(encoder, value_field(items_at(entries, i), value), depth - 1, false);
        done++;
    }
    add_end(encoder, count - done);
}

static void add_collection(struct encoder *encoder, struct value value, uint64_t depth)
{
    enum { LENGTHS_OFFSET = 16 };
    enum shape_form form = value_form(value);
    struct items items;
    enum reach reach = value_items(value, &items, encoder->source);
    if (reach != REACHED)
        add_unreached(encoder, reach);
    else if (form == FORM_STRING ||
             (form == FORM_SPAN && items.first.type.element == ELEMENT_TYPE_CHAR))
        add_string(encoder, &items, encoder->limits.max_string);
    else if (form == FORM_DICTIONARY || form == FORM_SET)
        add_table(encoder, value, &items, depth);
    else
        add_list(encoder, items, depth, (const void *)(value.at + LENGTHS_OFFSET),
                 form == FORM_ARRAY ? value.type.shape->rank : 1);
}

static void add_task(struct encoder *encoder, struct value task, uint64_t depth)
{
    enum { FAULTED = 0x200000, CANCELED = 0x400000, COMPLETED = 0x1000000 };
    uint64_t flags = value_part(task, 0);
    const struct field *result = shape_field(task.type.shape, span_of_string("m_result"));
    add_text(encoder, VALUE_OBJECT, task.type.shape->name);
    add_text(encoder, VALUE_FIELD, "Status");
    add_text(encoder, VALUE_SYMBOL,
             flags & FAULTED     ? "Faulted"
             : flags & CANCELED  ? "Canceled"
             : flags & COMPLETED ? "RanToCompletion"
                                 : "Pending");
    if (result && (flags & COMPLETED)) {
        add_text(encoder, VALUE_FIELD, "Result");
        add_value(encoder, value_field(task, result), depth ? depth - 1 : 0, false);
    }
    add_end(encoder, 0);
}

static void add_object(struct encoder *encoder, struct value object, uint64_t depth,
                       bool approximate)
{
    const struct shape *shape = object.type.shape;
    const char *name = shape->name ? shape->name : "";
    buffer_add_byte(encoder->out, VALUE_OBJECT);
    buffer_add_block(encoder->out,
                     (struct span){(const uint8_t *)name, strcspn(name, approximate ? "<" : "")});
    uint32_t left_out = 0;
    for (const struct field *field = shape->fields; field < shape->fields + shape->field_count;
         field++) {
        if (!field_is_written(field))
            continue;
        if (depth == 0 || !has_room(encoder)) {
            left_out++;
            continue;
        }
        add_text(encoder, VALUE_FIELD, field->name);
        add_value(encoder, value_field(object, field), depth - 1, field->approximate);
    }
    add_end(encoder, left_out);
}

static void add_value(struct encoder *encoder, struct value value, uint64_t depth, bool approximate)
{
    enum reach reach = value_settle(&value, encoder->source);
    enum shape_form form = value_form(value);
    struct spelled spelled;
    if (reach != REACHED)
        add_unreached(encoder, reach);
    else if (!value.type.shape)
        add_primitive(encoder, value);
    else if (form == FORM_FIELDS)
        add_object(encoder, value, depth, approximate);
    else if (form == FORM_ENUM)
        add_enum(encoder, value);
    else if (form == FORM_TASK)
        add_task(encoder, value, depth);
    else if (form == FORM_UNKNOWN)
        add_text(encoder, VALUE_UNKNOWN, value.type.shape->name);
    else if (value_spell(value, &spelled))
        add_text(encoder, form == FORM_DECIMAL ? VALUE_DECIMAL : VALUE_SYMBOL, spelled.text);
    else
        add_collection(encoder, value, depth);
}

void encode_value(struct encoder *encoder, struct value value, enum reach reach)
{
    const struct value_limits *limits = &encoder->limits;
    size_t limit = encoder->out->size + VARIABLE_SIZE + limits->max_string * sizeof(uint16_t) +
                   limits->max_items * ROOM_FOR_AN_ITEM;
    encoder->limit = limit < MAX_ENCODED_SIZE ? limit : MAX_ENCODED_SIZE;
    if (reach == REACHED)
        add_value(encoder, value, limits->depth, false);
    else
        add_unreached(encoder, reach);
}

void encode_unknown(struct encoder *encoder, const char *why)
{
    add_text(encoder, VALUE_UNKNOWN, why);
}

void encode_exception(struct encoder *encoder, struct value exception)
{
    const struct value_source *source = encoder->source;
    const struct shape *shape =
        value_settle(&exception, source) == REACHED ? exception.type.shape : NULL;
    buffer_add_block(encoder->out,
                     span_of_string(shape && shape->name ? shape->name : "[unknown]"));
    encoder->limit = SIZE_MAX;
    /* The one it was constructed with, since an overridden Message is code. */
    const struct field *field = shape ? shape_field(shape, span_of_string("base._message")) : NULL;
    field = shape && !field ? shape_field(shape, span_of_string("_message")) : field;
    struct value message = field ? value_field(exception, field) : (struct value){0};
    struct items chars;
    uint64_t most = encoder->limits.max_string;
    if (value_settle(&message, source) == REACHED && value_form(message) == FORM_STRING &&
        value_items(message, &chars, source) == REACHED)
        add_string(encoder, &chars, most > MAX_EXCEPTION_MESSAGE ? most : MAX_EXCEPTION_MESSAGE);
    else
        add_unreached(encoder, REACHED_NULL);
}
