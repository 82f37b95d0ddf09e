#include "shared/values/place.h"

#include "shared/base/utf8.h"
#include "shared/values/collection.h"

static void set_text(struct span text, struct scalar *scalar, struct scalar_storage *room)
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
    } read = {primitive_bits(type, at)};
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

static enum reach reach_of(enum walk_end end)
{
    return end == WALK_DONE ? REACHED : end == WALK_LAYOUT_PENDING ? LAYOUT_PENDING : NOT_READABLE;
}

static enum reach set_whole_text(const struct value_source *source, struct value value,
                                 struct scalar *scalar, struct scalar_storage *room)
{
    struct items chars;
    if (value_items(value, &chars, source) == REACHED) {
        *scalar = (struct scalar){
            .kind = SCALAR_TEXT, .units = (const void *)chars.first.at, .length = chars.count};
        return items_are_readable(&chars, chars.count, source) ? REACHED : NOT_READABLE;
    }
    struct entry_reader reader = {.source = source, .steps_left = MAX_WALK_STEPS};
    enum walk_end end = collection_copy_text(&reader, value, UINT64_MAX, &room->more);
    *scalar = (struct scalar){.kind = SCALAR_TEXT,
                              .units = (const void *)room->more.data,
                              .length = room->more.size / sizeof(uint16_t)};
    return reach_of(end);
}

static enum reach set_scalar(const struct value_source *source, struct value value,
                             struct scalar *scalar, struct scalar_storage *room)
{
    enum type_form form = value_form(value);
    struct spelled spelled;
    *scalar = (struct scalar){.kind = SCALAR_OBJECT};
    if (!value.type.layout) {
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
    } else if (value_has_entries(value) && collection_kind_of(value) == KIND_TEXT) {
        return set_whole_text(source, value, scalar, room);
    }
    return REACHED;
}

static void set_computed(struct place *place, CorElementType element, uint64_t number)
{
    place->computed = number;
    place->value = (struct value){{.element = element}, (const uint8_t *)&place->computed, false};
    place->reach = REACHED;
}

struct entry_search {
    struct entry_reader reader;
    struct path_step step;
    uint64_t seen;
    bool has_numbers; /* some of the map's keys are numbers */
    enum reach reach; /* of `found` */
    struct value found;
    bool has_position;
    struct value at_position;
};

static bool take_element(struct entry_reader *reader, const struct entry *entry)
{
    struct entry_search *search = (struct entry_search *)reader;
    search->found = entry->value;
    search->reach = REACHED;
    return false;
}

static bool compare_key(struct entry_reader *reader, const struct entry *entry)
{
    struct entry_search *search = (struct entry_search *)reader;
    struct value key = entry->key;
    struct scalar scalar = {.kind = SCALAR_NULL};
    struct scalar_storage room;
    room.more = (struct buffer){0};
    enum reach reach = value_resolve(&key, reader->source);
    reach = reach == REACHED ? set_scalar(reader->source, key, &scalar, &room) : reach;
    search->has_numbers |=
        scalar.kind != SCALAR_NULL && scalar.kind != SCALAR_TEXT && scalar.kind != SCALAR_OBJECT;
    if (search->seen++ == search->step.index) {
        search->has_position = true;
        search->at_position = entry->value;
    }
    if (reach == NOT_READABLE || reach == LAYOUT_PENDING)
        search->reach = reach;
    else if (scalars_are_equal(&scalar, search->step.key))
        take_element(reader, entry);
    buffer_free(&room.more);
    return search->reach == REACHED_NULL;
}

/* As in C#, a map is indexed by key. If no key is a number, we also accept a position. */
static enum walk_end find_entry(const struct value_source *source, struct place *place,
                                struct path_step step)
{
    bool is_map = collection_kind_of(place->value) == KIND_MAP;
    struct entry_search search = {
        {source, MAX_WALK_STEPS, is_map ? compare_key : take_element}, step, .reach = REACHED_NULL};
    if (!is_map && step.key->kind != SCALAR_NUMBER)
        return WALK_NO_ENTRIES;
    enum walk_end end = collection_visit(&search.reader, place->value, is_map ? 0 : step.index,
                                         is_map ? UINT64_MAX : 1);
    if (search.reach == REACHED_NULL && search.has_position && !search.has_numbers) {
        take_element(&search.reader, &(struct entry){.value = search.at_position});
        end = end == WALK_TOO_LONG ? WALK_DONE : end;
    }
    if (end == WALK_DONE) {
        place->reach = search.reach;
        place->value = search.found;
    }
    return end;
}

static enum walk_end step_into_collection(const struct value_source *source, struct place *place,
                                          struct path_step step)
{
    if (step.name.size == 0)
        return find_entry(source, place, step);
    if (!span_is(step.name, "Count") && !span_is(step.name, "Length"))
        return WALK_NO_ENTRIES;
    uint64_t count;
    struct entry_reader reader = {.source = source, .steps_left = MAX_WALK_STEPS};
    enum walk_end end = collection_count(&reader, place->value, &count);
    if (end == WALK_DONE)
        set_computed(place, ELEMENT_TYPE_I8, count);
    return end;
}

static void explain_step(const struct type_layout *layout, struct path_step step,
                         struct buffer *out)
{
    if (out->size)
        return;
    buffer_add_format(out, "%s has no ", layout && layout->name ? layout->name : "a number");
    buffer_add_format(out, step.name.size ? "field `%.*s`" : "elements to index like that%.*s",
                      (int)step.name.size, step.name.size ? (const char *)step.name.data : "");
    for (uint32_t i = 0; layout && step.name.size && i < layout->field_count && i < 20; i++)
        buffer_add_format(out, i ? ", %s" : ", only: %s", layout->fields[i].name);
}

bool place_step(struct place *place, struct path_step step, const struct value_source *source,
                struct buffer *fault)
{
    place->reach = value_follow(&place->value, source);
    if (place->reach != REACHED)
        return true;
    if (value_form(place->value) == FORM_NULLABLE && span_is(step.name, "HasValue")) {
        set_computed(place, ELEMENT_TYPE_BOOLEAN, value_part(place->value, 0));
        return true;
    }
    bool stays = value_is_wrapper(place->value) && span_is(step.name, "Value");
    place->reach = value_resolve(&place->value, source);
    if (place->reach != REACHED || stays)
        return true;
    const struct type_layout *layout = place->value.type.layout;
    const struct field *field = layout && step.name.size ? layout_field(layout, step.name) : NULL;
    enum walk_end end = value_has_entries(place->value) && (!field || field->is_internal)
                            ? step_into_collection(source, place, step)
                            : WALK_NO_ENTRIES;
    if (end == WALK_TOO_LONG && !fault->size)
        buffer_add_format(fault, "%s has too many entries to go through", layout->name);
    if (end != WALK_NO_ENTRIES) {
        place->reach = end == WALK_DONE ? place->reach : reach_of(end);
        return end != WALK_TOO_LONG;
    }
    if (field)
        place->value = value_field(place->value, field);
    else
        explain_step(layout, step, fault);
    return field;
}

void place_resolve(struct place *place, const struct operand *operand, size_t first_step,
                   struct place_reading reading)
{
    struct buffer *fault = &reading.resolver->fault;
    *reading.scalar = (struct scalar){.kind = SCALAR_FAULT};
    for (size_t i = first_step; i < operand->step_count && place->reach == REACHED; i++) {
        if (!place_step(place, operand->steps[i], reading.source, fault))
            return;
    }
    if (place->reach == REACHED)
        place->reach = value_resolve(&place->value, reading.source);
    if (place->reach == REACHED)
        place->reach = set_scalar(reading.source, place->value, reading.scalar, reading.room);
    if (place->reach == REACHED)
        return;
    reading.scalar->kind = place->reach == REACHED_NULL     ? SCALAR_NULL
                           : place->reach == LAYOUT_PENDING ? SCALAR_LATER
                                                            : SCALAR_FAULT;
    if (place->reach == NOT_READABLE && !fault->size)
        buffer_add_format(fault, "`%.*s` cannot be read", (int)operand->text.size,
                          (const char *)operand->text.data);
}
