#include "shared/values/encoder.h"

#include "shared/values/collection.h"

#include <inttypes.h>
#include <stdio.h>

enum { VARIABLE_SIZE = 4096, ROOM_FOR_AN_ITEM = 128, MAX_EXCEPTION_MESSAGE = 1000 };

/* Bounds on the steps that we spend counting a collection that stores no count. */
enum { FEWEST_COUNTING_STEPS = 64, MOST_COUNTING_STEPS = 10000 };

static void add_value(struct encoder *encoder, struct value value, uint64_t depth);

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

/* `lengths` holds the lengths of the `rank` remaining dimensions. For the last, we use `items`. */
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
            add_value(encoder, items_at(&items, done), depth - 1);
    }
    add_end(encoder, count - done);
}

static void add_array(struct encoder *encoder, struct value value, uint64_t depth)
{
    enum { LENGTHS_OFFSET = 16 };
    struct items items;
    value_items(value, &items, encoder->source);
    if (collection_kind_of(value) == KIND_TEXT)
        add_string(encoder, &items, encoder->limits.max_string);
    else if (value_form(value) == FORM_ARRAY)
        add_list(encoder, items, depth, (const void *)(value.at + LENGTHS_OFFSET),
                 value.type.layout->rank);
    else
        add_list(encoder, items, depth, NULL, 1);
}

/*
 * The entries to show. We collect them before we encode any, so that nested collections put only
 * one walk at a time on the application's stack.
 */
struct first_entries {
    struct entry_reader reader;
    struct buffer found; /* entries, or a text's units */
    uint64_t found_count;
    uint64_t count; /* of all entries, found or not */
    enum walk_end end;
    bool is_counted;
};

static bool keep_entry(struct entry_reader *reader, const struct entry *entry)
{
    struct buffer *found = &((struct first_entries *)reader)->found;
    buffer_add(found, entry, sizeof(*entry));
    return !found->failed;
}

static void count_entries(struct encoder *encoder, struct value value, struct first_entries *first)
{
    uint32_t steps = encoder->steps_left;
    steps = steps < FEWEST_COUNTING_STEPS ? FEWEST_COUNTING_STEPS
            : steps > MOST_COUNTING_STEPS ? MOST_COUNTING_STEPS
                                          : steps;
    first->reader.steps_left = steps;
    uint64_t count;
    first->end = collection_count(&first->reader, value, &count);
    steps -= first->reader.steps_left;
    encoder->steps_taken += steps;
    encoder->steps_left -= steps < encoder->steps_left ? steps : encoder->steps_left;
    first->is_counted = first->end == WALK_DONE;
    first->count = count > first->count ? count : first->count;
}

static struct first_entries find_entries(struct encoder *encoder, struct value value,
                                         uint64_t depth)
{
    struct first_entries first = {{encoder->source, encoder->steps_left, keep_entry},
                                  .is_counted = true};
    bool is_text = collection_kind_of(value) == KIND_TEXT;
    uint64_t most = !has_room(encoder) ? 0
                    : is_text          ? encoder->limits.max_string
                                       : most_items(encoder, UINT32_MAX, depth);
    first.end = is_text ? collection_copy_text(&first.reader, value, most, &first.found)
                        : collection_visit(&first.reader, value, 0, most);
    encoder->steps_taken += encoder->steps_left - first.reader.steps_left;
    encoder->steps_left = first.reader.steps_left;
    first.found_count = first.found.size / (is_text ? sizeof(uint16_t) : sizeof(struct entry));
    first.count = first.found_count;
    if (first.end == WALK_TOO_LONG || (first.end == WALK_DONE && first.count == most))
        count_entries(encoder, value, &first);
    if (first.found.failed || (is_text && first.end == WALK_TOO_LONG))
        first.end = WALK_NOT_READABLE;
    return first;
}

static void add_group(struct encoder *encoder, struct value group, uint64_t depth);

static void add_entries(struct encoder *encoder, enum collection_kind kind,
                        const struct first_entries *first, uint64_t depth)
{
    if (first->end != WALK_DONE && first->end != WALK_TOO_LONG) {
        add_unreached(encoder, NOT_READABLE);
        return;
    }
    if (kind == KIND_TEXT) {
        struct value units = {{.element = ELEMENT_TYPE_CHAR}, first->found.data, false};
        add_string(encoder, &(struct items){units, sizeof(uint16_t), (uint32_t)first->count},
                   first->found_count);
        return;
    }
    buffer_add_byte(encoder->out, kind == KIND_MAP ? VALUE_MAP : VALUE_LIST);
    uint64_t done = 0;
    for (; done < first->found_count && has_room(encoder); done++) {
        const struct entry *entry = (const struct entry *)(const void *)first->found.data + done;
        if (kind == KIND_MAP)
            add_value(encoder, entry->key, depth - 1);
        (entry->is_group ? add_group : add_value)(encoder, entry->value, depth - 1);
    }
    buffer_add_byte(encoder->out, first->is_counted ? VALUE_END : VALUE_END_OF_MANY);
    buffer_add_uleb(encoder->out, first->count - done);
    encoder->cut |= first->count > done || !first->is_counted;
}

/* Encodes a grouping's elements without its key, which the caller has already written. */
static void add_group(struct encoder *encoder, struct value group, uint64_t depth)
{
    if (value_resolve(&group, encoder->source) != REACHED || !value_has_entries(group)) {
        add_unreached(encoder, NOT_READABLE);
        return;
    }
    struct first_entries first = find_entries(encoder, group, depth);
    add_entries(encoder, collection_kind_of(group), &first, depth);
    buffer_free(&first.found);
}

static void add_task(struct encoder *encoder, struct value task, uint64_t depth)
{
    enum { FAULTED = 0x200000, CANCELED = 0x400000, COMPLETED = 0x1000000 };
    uint64_t flags = value_part(task, 0);
    const struct field *result = layout_field(task.type.layout, span_of_string("m_result"));
    add_text(encoder, VALUE_OBJECT, task.type.layout->name);
    add_text(encoder, VALUE_FIELD, "Status");
    add_text(encoder, VALUE_SYMBOL,
             flags & FAULTED     ? "Faulted"
             : flags & CANCELED  ? "Canceled"
             : flags & COMPLETED ? "RanToCompletion"
                                 : "Pending");
    if (result && (flags & COMPLETED)) {
        add_text(encoder, VALUE_FIELD, "Result");
        add_value(encoder, value_field(task, result), depth ? depth - 1 : 0);
    }
    add_end(encoder, 0);
}

/* Returns how many fields it left out. */
static uint32_t add_fields(struct encoder *encoder, struct value object, uint64_t depth,
                           bool with_internals)
{
    const struct type_layout *layout = object.type.layout;
    uint32_t left_out = 0;
    add_text(encoder, VALUE_OBJECT, layout->name);
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const struct field *field = &layout->fields[i];
        if (!field_is_written(field) || (field->is_internal && !with_internals))
            continue;
        if (depth == 0 || !has_room(encoder)) {
            left_out++;
            continue;
        }
        add_text(encoder, VALUE_FIELD, field->name);
        add_value(encoder, value_field(object, field), depth - 1);
    }
    return left_out;
}

static bool has_own_fields(const struct type_layout *layout)
{
    for (uint32_t i = 0; i < layout->field_count; i++) {
        if (field_is_written(&layout->fields[i]) && !layout->fields[i].is_internal)
            return true;
    }
    return false;
}

static void add_collection(struct encoder *encoder, struct value value, uint64_t depth)
{
    struct first_entries first = find_entries(encoder, value, depth);
    if (first.end == WALK_NO_ENTRIES) {
        add_end(encoder, add_fields(encoder, value, depth, true));
    } else if (has_own_fields(value.type.layout)) {
        uint32_t left_out = add_fields(encoder, value, depth, false);
        add_text(encoder, VALUE_FIELD, ENTRIES_FIELD);
        add_entries(encoder, collection_kind_of(value), &first, depth);
        add_end(encoder, left_out);
    } else {
        add_entries(encoder, collection_kind_of(value), &first, depth);
    }
    buffer_free(&first.found);
}

static void add_value(struct encoder *encoder, struct value value, uint64_t depth)
{
    enum reach reach = value_resolve(&value, encoder->source);
    enum type_form form = value_form(value);
    struct spelled spelled;
    if (reach != REACHED)
        add_unreached(encoder, reach);
    else if (!value.type.layout)
        add_primitive(encoder, value);
    else if (form == FORM_FIELDS)
        add_end(encoder, add_fields(encoder, value, depth, true));
    else if (form == FORM_COLLECTION)
        add_collection(encoder, value, depth);
    else if (form == FORM_ENUM)
        add_enum(encoder, value);
    else if (form == FORM_TASK)
        add_task(encoder, value, depth);
    else if (form == FORM_UNKNOWN)
        add_text(encoder, VALUE_UNKNOWN, value.type.layout->name);
    else if (value_spell(value, &spelled))
        add_text(encoder, form == FORM_DECIMAL ? VALUE_DECIMAL : VALUE_SYMBOL, spelled.text);
    else
        add_array(encoder, value, depth);
}

void encode_value(struct encoder *encoder, struct value value, enum reach reach)
{
    const struct value_limits *limits = &encoder->limits;
    size_t limit = encoder->out->size + VARIABLE_SIZE + limits->max_string * sizeof(uint16_t) +
                   limits->max_items * ROOM_FOR_AN_ITEM;
    encoder->limit = limit < MAX_ENCODED_SIZE ? limit : MAX_ENCODED_SIZE;
    encoder->steps_left = MAX_WALK_STEPS;
    if (reach == REACHED)
        add_value(encoder, value, limits->depth);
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
    const struct type_layout *layout =
        value_resolve(&exception, source) == REACHED ? exception.type.layout : NULL;
    buffer_add_block(encoder->out,
                     span_of_string(layout && layout->name ? layout->name : "[unknown]"));
    encoder->limit = SIZE_MAX;
    /* Read the field that the constructor set: we cannot run an overridden Message. */
    const struct field *field = NULL;
    for (uint32_t i = 0; layout && i < layout->field_count; i++) {
        if (span_is(field_declared_name(&layout->fields[i]), "_message"))
            field = &layout->fields[i];
    }
    struct value message = field ? value_field(exception, field) : (struct value){0};
    struct items chars;
    uint64_t most = encoder->limits.max_string;
    if (value_resolve(&message, source) == REACHED && value_form(message) == FORM_STRING &&
        value_items(message, &chars, source) == REACHED)
        add_string(encoder, &chars, most > MAX_EXCEPTION_MESSAGE ? most : MAX_EXCEPTION_MESSAGE);
    else
        add_unreached(encoder, REACHED_NULL);
}
