#include "shared/values/field_types.h"

#include "shared/image/members.h"
#include "shared/naming/spelling.h"

/* Generic arguments can nest without bound, and double at each level. */
enum { MAX_NESTING = 16, MAX_NAME_SIZE = 2000, MAX_COPIES = 256, MAX_RANK = 32 };

/* A type in a signature. */
struct written_type {
    const struct metadata *metadata;
    struct span signature;
    /* The type whose arguments replace its generic parameters. NULL means the field's owner. */
    const struct written_type *within;
};

struct renaming {
    struct type_layout *layout;
    const struct hierarchy_type *owner;
    unsigned copies;
};

static struct written_type argument_of(const struct written_type *generic, uint32_t number)
{
    struct cursor c = cursor_over(signature_peek_type(generic->signature).arguments);
    for (; number > 0 && cursor_more(&c); number--)
        signature_take_type(&c);
    return (struct written_type){generic->metadata, signature_take_type(&c), generic->within};
}

static struct written_type resolved(struct written_type type)
{
    struct type_header reading;
    while (type.within &&
           (reading = signature_peek_type(type.signature)).element == ELEMENT_TYPE_VAR)
        type = argument_of(type.within, reading.number);
    return type;
}

static void add_nesting(const struct metadata *metadata, uint32_t token, unsigned depth,
                        struct buffer *list)
{
    struct metadata_type type = metadata_any_type(metadata, token);
    if (type.enclosing && depth < MAX_NESTING)
        add_nesting(metadata, type.enclosing, depth + 1, list);
    buffer_add_span(list, type.namespace);
    buffer_add_text(list, type.namespace.size ? "." : "");
    buffer_add_span(list, type.name);
    buffer_add_byte(list, 0);
}

static void add_name(const struct renaming *r, struct written_type type, unsigned depth,
                     struct buffer *out);

static void add_named(const struct renaming *r, struct written_type type, unsigned depth,
                      struct buffer *out)
{
    struct type_header reading = signature_peek_type(type.signature);
    const char *system_name = signature_type_name(reading.element);
    struct buffer nesting = {0};
    struct buffer arguments = {0};
    if (system_name)
        buffer_add_format(&nesting, "System.%s%c", system_name, 0);
    else
        add_nesting(type.metadata, reading.token, 0, &nesting);
    for (uint32_t i = 0; reading.is_generic && i < reading.number; i++) {
        bool has_room = out->size + arguments.size < MAX_NAME_SIZE;
        add_name(r, argument_of(&type, i), has_room ? depth + 1 : MAX_NESTING, &arguments);
        buffer_add_byte(&arguments, 0);
    }
    spell_type(
        (struct type_name){.nesting = buffer_span(&nesting), .arguments = buffer_span(&arguments)},
        out);
    buffer_free(&nesting);
    buffer_free(&arguments);
}

static void add_name(const struct renaming *r, struct written_type type, unsigned depth,
                     struct buffer *out)
{
    type = resolved(type);
    struct type_header reading = signature_peek_type(type.signature);
    CorElementType element = reading.element;
    struct cursor rest = cursor_over(reading.arguments);
    size_t start = out->size;
    bool is_array = element == ELEMENT_TYPE_SZARRAY || element == ELEMENT_TYPE_ARRAY;
    if (element == ELEMENT_TYPE_VAR) {
        struct cursor names = cursor_over(r->owner->argument_names);
        for (uint32_t i = 0; i < reading.number && cursor_more(&names); i++)
            cursor_string(&names);
        buffer_add_span(out, cursor_string(&names));
    } else if (depth < MAX_NESTING && (is_array || element == ELEMENT_TYPE_PTR)) {
        type.signature = signature_take_type(&rest);
        add_name(r, type, depth + 1, out);
        uint32_t rank = element == ELEMENT_TYPE_ARRAY ? metadata_read_unsigned(&rest) : 1;
        if (is_array)
            spell_array(rank < MAX_RANK ? rank : MAX_RANK, start, out);
        else
            buffer_add_byte(out, '*');
    } else if (depth < MAX_NESTING && (reading.token || signature_type_name(element))) {
        add_named(r, type, depth, out);
    }
    if (out->size == start)
        buffer_add_byte(out, '?');
}

static struct value_type true_type(struct renaming *r, struct value_type type,
                                   struct written_type written);

static void rename_field(struct renaming *r, struct field *field, const struct written_type *within)
{
    struct span signature = span_from(metadata_signature(field->metadata, field->token), 1);
    field->type =
        true_type(r, field->type, (struct written_type){field->metadata, signature, within});
}

static void rename_parts(struct renaming *r, struct type_layout *copy,
                         const struct written_type *written)
{
    for (uint32_t i = 0; i < copy->field_count; i++)
        rename_field(r, &copy->fields[i], written);
    if (copy->form == FORM_SPAN)
        copy->element = true_type(r, copy->element, argument_of(written, 0));
    else if (copy->form == FORM_INLINE && copy->element.layout)
        copy->element = copy->fields->type;
}

static struct value_type true_type(struct renaming *r, struct value_type type,
                                   struct written_type written)
{
    written = resolved(written);
    struct type_header reading = signature_peek_type(written.signature);
    bool is_parameter = reading.element == ELEMENT_TYPE_VAR;
    if (type.element != ELEMENT_TYPE_VALUETYPE || !(reading.is_generic || is_parameter))
        return type;
    struct buffer name = {0};
    add_name(r, written, 0, &name);
    bool is_true = type.layout->name && span_is(buffer_span(&name), type.layout->name);
    struct value_type argument = is_parameter && !is_true
                                     ? r->owner->argument_type(r->owner->context, reading.number)
                                     : (struct value_type){0};
    if (is_true || argument.element == ELEMENT_TYPE_VALUETYPE) {
        buffer_free(&name);
        return is_true ? type : argument;
    }
    struct type_layout *copy =
        r->copies++ < MAX_COPIES ? layout_copy(r->layout, type.layout, buffer_text(&name)) : NULL;
    buffer_free(&name);
    if (copy && !is_parameter)
        rename_parts(r, copy, &written);
    return copy ? copy->type : (struct value_type){0};
}

void field_take_true_type(struct type_layout *layout, const struct hierarchy_type *owner,
                          struct field *field)
{
    rename_field(&(struct renaming){layout, owner, 0}, field, NULL);
}
