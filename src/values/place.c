#include "values/place.h"

#include "base/utf8.h"

static void set_text(struct span text, struct scalar *scalar, struct scalar_room *room)
{
    scalar->units = room->units;
    for (struct cursor c = cursor_over(text);
         cursor_more(&c) && scalar->length + 2 <= COUNT_OF(room->units);)
        scalar->length += utf16_of(utf8_take(&c), room->units + scalar->length);
}

void scalar_of_primitive(struct value_type type, const uint8_t *at, struct scalar *scalar)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } read = {value_bits((struct value){type, at, false})};
    CorElementType element = type.element;
    scalar->kind = element == ELEMENT_TYPE_BOOLEAN ? SCALAR_BOOL
                   : element == ELEMENT_TYPE_R4    ? SCALAR_FLOAT
                   : element == ELEMENT_TYPE_R8    ? SCALAR_DOUBLE
                                                   : SCALAR_NUMBER;
    scalar->number = scalar->kind == SCALAR_BOOL     ? read.bits != 0
                     : scalar->kind == SCALAR_FLOAT  ? read.single
                     : scalar->kind == SCALAR_DOUBLE ? read.twice
                     : element_is_signed(element)    ? (long double)(int64_t)read.bits
                                                     : (long double)read.bits;
}

static void set_scalar(const struct value_source *source, struct value value, struct scalar *scalar,
                       struct scalar_room *room)
{
    enum shape_form form = value_form(value);
    struct items chars;
    struct spelled spelled;
    scalar->kind = SCALAR_OBJECT;
    if (!value.type.shape) {
        scalar_of_primitive(value.type, value.at, scalar);
    } else if (form == FORM_ENUM) {
        struct buffer name = {0};
        scalar_of_primitive(value.type, value.at, scalar);
        value_add_enum_name(value, &name);
        set_text(buffer_span(&name), scalar, room);
        scalar->kind = SCALAR_ENUM;
        buffer_free(&name);
    } else if (form == FORM_DECIMAL) {
        scalar->kind = SCALAR_NUMBER;
        scalar->number = decimal_value((uint32_t)value_part(value, 0),
                                       (uint32_t)value_part(value, 1), value_part(value, 2));
    } else if (value_spell(value, &spelled)) {
        scalar->kind = SCALAR_TEXT;
        set_text(span_of_string(spelled.text), scalar, room);
    } else if ((form == FORM_STRING || form == FORM_SPAN) &&
               value_items(value, &chars, source) == REACHED &&
               chars.first.type.element == ELEMENT_TYPE_CHAR &&
               items_are_readable(&chars, chars.count, source)) {
        *scalar = (struct scalar){
            .kind = SCALAR_TEXT, .units = (const void *)chars.first.at, .length = chars.count};
    }
}

static void make_up(struct place *place, CorElementType element, uint64_t number)
{
    place->made_up = number;
    place->value = (struct value){{.element = element}, (const uint8_t *)&place->made_up, false};
    place->reach = REACHED;
}

static bool step_into_collection(const struct value_source *source, struct place *place,
                                 struct path_step step)
{
    enum shape_form form = value_form(place->value);
    bool is_table = form == FORM_DICTIONARY || form == FORM_SET;
    bool counts = span_is(step.name, "Count") || span_is(step.name, "Length");
    if (!(is_table || form == FORM_STRING || form == FORM_ARRAY || form == FORM_LIST ||
          form == FORM_SPAN) ||
        !(counts || (step.name.size == 0 && !is_table)))
        return false;
    struct items items;
    place->reach = value_items(place->value, &items, source);
    if (place->reach != REACHED)
        return true;
    if (counts) {
        make_up(place, ELEMENT_TYPE_I4, items.count - (is_table ? value_part(place->value, 2) : 0));
    } else if (step.index >= items.count) {
        place->reach = REACHED_NULL;
    } else {
        place->value = items.first = items_at(&items, step.index);
        place->reach = items_are_readable(&items, 1, source) ? REACHED : NOT_READABLE;
    }
    return true;
}

static void explain_step(const struct shape *shape, struct path_step step, struct buffer *out)
{
    if (out->size)
        return;
    buffer_add_format(out, "%s has no ", shape && shape->name ? shape->name : "a number");
    buffer_add_format(out, step.name.size ? "field `%.*s`" : "elements to index%.*s",
                      (int)step.name.size, step.name.size ? (const char *)step.name.data : "");
    for (uint32_t i = 0; shape && step.name.size && i < shape->field_count && i < 20; i++)
        buffer_add_format(out, i ? ", %s" : ", only: %s", shape->fields[i].name);
}

bool place_step(struct place *place, struct path_step step, const struct value_source *source,
                struct buffer *fault)
{
    if (value_form(place->value) == FORM_NULLABLE && span_is(step.name, "HasValue")) {
        make_up(place, ELEMENT_TYPE_BOOLEAN, value_part(place->value, 0));
        return true;
    }
    bool stays = value_form(place->value) == FORM_NULLABLE && span_is(step.name, "Value");
    place->reach = value_settle(&place->value, source);
    if (place->reach != REACHED || stays || step_into_collection(source, place, step))
        return true;
    const struct shape *shape = place->value.type.shape;
    const struct field *field = shape && step.name.size ? shape_field(shape, step.name) : NULL;
    if (field)
        place->value = value_field(place->value, field);
    else
        explain_step(shape, step, fault);
    return field;
}

void place_look(struct place *place, const struct operand *operand, size_t first_step,
                struct place_reading reading)
{
    struct buffer *fault = &reading.looker->fault;
    *reading.scalar = (struct scalar){.kind = SCALAR_FAULT};
    for (size_t i = first_step; i < operand->step_count && place->reach == REACHED; i++) {
        if (!place_step(place, operand->steps[i], reading.source, fault))
            return;
    }
    if (place->reach == REACHED)
        place->reach = value_settle(&place->value, reading.source);
    if (place->reach == REACHED)
        set_scalar(reading.source, place->value, reading.scalar, reading.room);
    else if (place->reach != NOT_READABLE)
        reading.scalar->kind = place->reach == REACHED_NULL ? SCALAR_NULL : SCALAR_LATER;
    else if (!fault->size)
        buffer_add_format(fault, "`%.*s` cannot be read", (int)operand->text.size,
                          (const char *)operand->text.data);
}
