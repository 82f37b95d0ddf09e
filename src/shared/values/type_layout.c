#include "shared/values/type_layout.h"

#include "shared/image/state_machine.h"
#include "shared/naming/spelling.h"

#include <stdlib.h>

#define INHERITED "base."

/* Visual Basic keeps the property Owner in `_Owner`, as F# does a union's named field. */
static bool backs_property(const struct metadata *metadata, uint32_t type, struct span name)
{
    if (!span_starts_with(name, "_"))
        return false;
    struct token_range fields = metadata_fields(metadata, type);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        if (span_equal(spell_field(metadata_field_name(metadata, field)), span_from(name, 1)))
            return false;
    }
    struct token_range methods = metadata_methods(metadata, type);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        struct span getter = metadata_method_name(metadata, method);
        if (span_starts_with(getter, "get") && span_equal(span_from(getter, strlen("get")), name))
            return metadata_attribute(metadata, method, "CompilerGeneratedAttribute").size;
    }
    return false;
}

static struct generated_field as_written(const struct metadata *metadata, uint32_t token)
{
    uint32_t type = metadata_field_owner(metadata, token);
    struct span name = metadata_field_name(metadata, token);
    if (span_starts_with(metadata_type(metadata, type).name, "VB$AnonymousType") ||
        backs_property(metadata, type, name))
        return (struct generated_field){.name = span_from(name, 1)};
    return state_machine_field(metadata, token);
}

bool layout_add_field(struct type_layout *layout, const struct metadata *metadata, uint32_t token,
                      struct field field)
{
    struct generated_field written = as_written(metadata, token);
    struct span name = written.name;
    field.metadata = metadata;
    field.token = token;
    field.role = written.role;
    field.slot = written.slot;
    struct buffer text = {0};
    for (uint32_t i = 0; field.role == GENERATED_PLAIN && i < layout->field_count; i++) {
        if (span_equal(field_declared_name(&layout->fields[i]), name))
            buffer_add_text(&text, INHERITED);
    }
    buffer_add_span(&text, name);
    field.name = (char *)text.data;
    struct field *fields = realloc(layout->fields, (layout->field_count + 1) * sizeof(*fields));
    layout->fields = fields ? fields : layout->fields;
    /* A field from Reflection.Emit or Hot Reload has no name in the image. */
    if (!fields || text.failed || name.size == 0) {
        buffer_free(&text);
        return false;
    }
    fields[layout->field_count++] = field;
    return true;
}

struct span field_declared_name(const struct field *field)
{
    struct span name = span_of_string(field->name);
    while (span_starts_with(name, INHERITED))
        name = span_from(name, strlen(INHERITED));
    return name;
}

struct type_layout *type_layout_new_owned(struct type_layout *owner)
{
    struct type_layout *layout = calloc(1, sizeof(*layout));
    if (layout) {
        layout->next = owner->owned;
        owner->owned = layout;
    }
    return layout;
}

struct type_layout *layout_copy(struct type_layout *owner, const struct type_layout *original,
                                const char *name)
{
    size_t size = original->field_count * sizeof(struct field);
    struct field *fields = malloc(size + 1);
    char *own_name = strdup(name);
    struct type_layout *copy = fields && own_name ? type_layout_new_owned(owner) : NULL;
    if (!copy) {
        free(fields);
        free(own_name);
        return NULL;
    }
    struct type_layout *next = copy->next;
    memcpy(copy, original, sizeof(*copy));
    copy->next = next;
    copy->is_copy = true;
    copy->name = own_name;
    copy->type.layout = copy;
    copy->fields = size ? memcpy(fields, original->fields, size) : fields;
    for (size_t i = 0; i < COUNT_OF(copy->parts) && copy->parts[i]; i++)
        copy->parts[i] = fields + (original->parts[i] - original->fields);
    return copy;
}

static void free_what_copies_share(struct type_layout *layout)
{
    for (uint32_t i = 0; i < layout->field_count; i++)
        free(layout->fields[i].name);
    for (uint32_t i = 0; i < layout->constant_count; i++)
        free(layout->constants[i].name);
    for (struct type_layout *owned = layout->owned, *next; owned; owned = next) {
        next = owned->next;
        layout_free(owned);
    }
    free(layout->constants);
    free(layout->collection);
}

void layout_free(struct type_layout *layout)
{
    if (!layout->is_copy)
        free_what_copies_share(layout);
    free(layout->fields);
    free(layout->name);
    free(layout);
}

const struct field *layout_field(const struct type_layout *layout, struct span name)
{
    for (uint32_t i = 0; i < layout->field_count; i++) {
        if (span_is(name, layout->fields[i].name))
            return &layout->fields[i];
    }
    return NULL;
}

const struct field *layout_field_for(const struct type_layout *layout, enum generated_role role)
{
    for (uint32_t i = 0; i < layout->field_count; i++) {
        if (layout->fields[i].role == role)
            return &layout->fields[i];
    }
    return NULL;
}

uint32_t value_type_size(struct value_type type)
{
    static const uint8_t sizes[] = {
        [ELEMENT_TYPE_BOOLEAN] = 1, [ELEMENT_TYPE_CHAR] = 2, [ELEMENT_TYPE_I1] = 1,
        [ELEMENT_TYPE_U1] = 1,      [ELEMENT_TYPE_I2] = 2,   [ELEMENT_TYPE_U2] = 2,
        [ELEMENT_TYPE_I4] = 4,      [ELEMENT_TYPE_U4] = 4,   [ELEMENT_TYPE_R4] = 4,
    };
    if (type.element == ELEMENT_TYPE_VALUETYPE)
        return type.layout->size;
    if (type.element == ELEMENT_TYPE_END)
        return 0;
    return type.element < COUNT_OF(sizes) && sizes[type.element] ? sizes[type.element]
                                                                 : sizeof(uint64_t);
}

CorElementType type_element(struct type_header reading)
{
    switch (reading.element) {
    case ELEMENT_TYPE_STRING:
    case ELEMENT_TYPE_CLASS:
    case ELEMENT_TYPE_ARRAY:
    case ELEMENT_TYPE_SZARRAY:
        return ELEMENT_TYPE_OBJECT;
    case ELEMENT_TYPE_FNPTR:
        return ELEMENT_TYPE_PTR;
    case ELEMENT_TYPE_VAR:
    case ELEMENT_TYPE_MVAR:
        return ELEMENT_TYPE_VALUETYPE;
    case ELEMENT_TYPE_VOID:
    case ELEMENT_TYPE_TYPEDBYREF:
        return ELEMENT_TYPE_END;
    default:
        return reading.element;
    }
}

CorElementType core_type_primitive(struct metadata_type type)
{
    for (CorElementType element = ELEMENT_TYPE_BOOLEAN; element <= ELEMENT_TYPE_U; element++) {
        const char *name = signature_type_name(element);
        if (name && element != ELEMENT_TYPE_STRING && element != ELEMENT_TYPE_TYPEDBYREF &&
            metadata_type_is(type, "System", name))
            return element;
    }
    return ELEMENT_TYPE_END;
}

bool core_type_is_task(struct metadata_type type)
{
    return metadata_type_is(type, "System.Threading.Tasks", "Task`1") ||
           metadata_type_is(type, "System.Threading.Tasks", "Task");
}
