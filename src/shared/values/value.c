#include "shared/values/value.h"

/* F#'s ref cells can form a cycle, so we limit how many we unwrap. */
enum { MAX_WRAPPERS = 8 };

enum reach value_follow(struct value *value, const struct value_source *source)
{
    if (value->type.element != ELEMENT_TYPE_OBJECT)
        return value->type.element == ELEMENT_TYPE_END ? NOT_READABLE : REACHED;
    uintptr_t address = pointer_at(value->at);
    if (!address)
        return REACHED_NULL;
    struct value object;
    enum reach reach = source->find_object(source->context, address, value->needs_check, &object);
    if (reach != REACHED)
        return reach;
    const struct type_layout *layout = object.type.layout;
    bool boxed = layout->type.element != ELEMENT_TYPE_OBJECT && layout->form != FORM_UNKNOWN;
    *value = boxed ? (struct value){layout->type, object.at + sizeof(uintptr_t), false} : object;
    return REACHED;
}

enum reach value_resolve(struct value *value, const struct value_source *source)
{
    for (unsigned i = 0; i < MAX_WRAPPERS; i++) {
        enum reach reach = value_follow(value, source);
        if (reach != REACHED || !value_is_wrapper(*value))
            return reach;
        bool is_nullable = value_form(*value) == FORM_NULLABLE;
        if (is_nullable && !value_part(*value, 0))
            return REACHED_NULL;
        *value = value_field(*value, value->type.layout->parts[is_nullable]);
    }
    return NOT_READABLE;
}

uint64_t primitive_bits(struct value_type type, const uint8_t *at)
{
    union {
        uint8_t one;
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } read;
    bool is_signed = element_is_signed(type.element);
    switch (value_type_size(type)) {
    case 1:
        memcpy(&read, at, 1);
        return is_signed ? (uint64_t)(int8_t)read.one : read.one;
    case 2:
        memcpy(&read, at, 2);
        return is_signed ? (uint64_t)(int16_t)read.two : read.two;
    case 4:
        memcpy(&read, at, 4);
        return is_signed ? (uint64_t)(int32_t)read.four : read.four;
    case 8:
        memcpy(&read, at, 8);
        return read.eight;
    default:
        return 0;
    }
}

uint64_t value_part(struct value value, size_t part)
{
    return value_bits(value_field(value, value.type.layout->parts[part]));
}

bool value_spell(struct value value, struct spelled *out)
{
    switch (value_form(value)) {
    case FORM_DECIMAL:
        *out = spell_decimal((uint32_t)value_part(value, 0), (uint32_t)value_part(value, 1),
                             value_part(value, 2));
        return true;
    case FORM_DATE_TIME:
        *out = spell_date_time(value_part(value, 0));
        return true;
    case FORM_DATE_TIME_OFFSET:
        *out = spell_date_time_offset(value_part(value, 0), (int16_t)value_part(value, 1));
        return true;
    case FORM_DATE:
        *out = spell_date((uint32_t)value_part(value, 0));
        return true;
    case FORM_TIME:
        *out = spell_time_span((int64_t)value_part(value, 0));
        return true;
    case FORM_GUID:
        *out = spell_guid(value.at);
        return true;
    default:
        return false;
    }
}

bool value_add_enum_name(struct value value, struct buffer *out)
{
    const struct type_layout *layout = value.type.layout;
    const struct constant *end = layout->constants + layout->constant_count;
    uint64_t bits = value_bits(value) & UINT64_MAX >> (64 - 8 * value_type_size(value.type));
    for (const struct constant *constant = layout->constants; constant < end; constant++) {
        if (constant->value == bits) {
            buffer_add_text(out, constant->name);
            return true;
        }
    }
    size_t start = out->size;
    uint64_t left = bits;
    for (const struct constant *constant = layout->constants; layout->has_flags && constant < end;
         constant++) {
        if ((constant->value & left) && (constant->value & bits) == constant->value) {
            buffer_add_text(out, left == bits ? "" : " | ");
            buffer_add_text(out, constant->name);
            left &= ~constant->value;
        }
    }
    if (left)
        buffer_truncate(out, start);
    return bits && !left;
}

static uint32_t length_of(struct value value)
{
    return (uint32_t)value_bits((struct value){
        {.element = ELEMENT_TYPE_U4}, value.at + value.type.layout->length_offset, false});
}

enum reach value_items(struct value value, struct items *items, const struct value_source *source)
{
    const struct type_layout *layout = value.type.layout;
    enum type_form form = value_form(value);
    *items = (struct items){0};
    if (form == FORM_STRING || form == FORM_ARRAY) {
        items->first =
            (struct value){form == FORM_STRING ? (struct value_type){.element = ELEMENT_TYPE_CHAR}
                                               : layout->element,
                           value.at + layout->data_offset, value.needs_check};
        items->count = length_of(value);
        items->stride = form == FORM_STRING ? sizeof(uint16_t) : layout->stride;
    } else if (form == FORM_SPAN) {
        items->count = (uint32_t)value_part(value, 1);
        items->stride = layout->stride;
        const uint8_t *at = source->locate(source->context, value_part(value, 0),
                                           (size_t)items->count * items->stride);
        items->first = (struct value){layout->element, at, true};
    } else if (form == FORM_INLINE) {
        *items = (struct items){
            {layout->element, value.at, value.needs_check}, layout->stride, layout->length};
    } else {
        return NOT_READABLE;
    }
    return REACHED;
}
