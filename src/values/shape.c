#include "values/shape.h"

#include "image/state_machine.h"
#include "naming/spelling.h"

#include <stdlib.h>

enum { MAX_CONSTANTS = 4096 };

#define COLLECTIONS "System.Collections.Generic"

/* One whose fields have other names in some later runtime is shown by those fields. */
static const struct {
    const char *namespace;
    const char *name;
    enum shape_form form;
    const char *parts[3];
} known_forms[] = {
    {"System", "Nullable`1", FORM_NULLABLE, {"hasValue", "value"}},
    {"System", "Span`1", FORM_SPAN, {"_reference", "_length"}},
    {"System", "ReadOnlySpan`1", FORM_SPAN, {"_reference", "_length"}},
    {"System", "Decimal", FORM_DECIMAL, {"_flags", "_hi32", "_lo64"}},
    {"System", "DateTime", FORM_DATE_TIME, {"_dateData"}},
    {"System", "DateTimeOffset", FORM_DATE_TIME_OFFSET, {"_dateTime", "_offsetMinutes"}},
    {"System", "DateOnly", FORM_DATE, {"_dayNumber"}},
    {"System", "TimeOnly", FORM_TIME, {"_ticks"}},
    {"System", "TimeSpan", FORM_TIME, {"_ticks"}},
    {"System", "Guid", FORM_GUID, {"_a"}},
    {COLLECTIONS, "List`1", FORM_LIST, {"_items", "_size"}},
    {COLLECTIONS, "Dictionary`2", FORM_DICTIONARY, {"_entries", "_count", "_freeCount"}},
    {COLLECTIONS, "HashSet`1", FORM_SET, {"_entries", "_count", "_freeCount"}},
};

static char *copy_of(struct span text)
{
    return strndup(text.size ? (const char *)text.data : "", text.size);
}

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

bool shape_add_field(struct shape *shape, const struct metadata *metadata, uint32_t token,
                     struct field field)
{
    struct generated_field written = as_written(metadata, token);
    struct span name = written.name;
    field.metadata = metadata;
    field.token = token;
    field.role = written.role;
    field.slot = written.slot;
    struct buffer text = {0};
    buffer_add_text(&text,
                    field.role == GENERATED_PLAIN && shape_field(shape, name) ? "base." : "");
    buffer_add_span(&text, name);
    field.name = (char *)text.data;
    struct field *fields = realloc(shape->fields, (shape->field_count + 1) * sizeof(*fields));
    shape->fields = fields ? fields : shape->fields;
    /* Reflection.Emit and Hot Reload have names that are not in the image. */
    if (!fields || text.failed || name.size == 0) {
        buffer_free(&text);
        return false;
    }
    fields[shape->field_count++] = field;
    return true;
}

static void take_form(struct shape *shape, enum shape_form form, const char *const parts[3])
{
    for (size_t i = 0; i < COUNT_OF(shape->parts) && parts[i]; i++) {
        shape->parts[i] = shape_field(shape, span_of_string(parts[i]));
        if (!shape->parts[i])
            return;
    }
    shape->form = form;
}

void shape_take_known_form(struct shape *shape, struct metadata_type core_type)
{
    for (size_t i = 0; shape->form == FORM_FIELDS && i < COUNT_OF(known_forms); i++) {
        if (metadata_type_is(core_type, known_forms[i].namespace, known_forms[i].name))
            take_form(shape, known_forms[i].form, known_forms[i].parts);
    }
}

void shape_make_task(struct shape *shape)
{
    take_form(shape, FORM_TASK, (const char *const[3]){"m_stateFlags"});
}

void shape_make_enum(struct shape *shape, const struct metadata *metadata, uint32_t token)
{
    struct token_range fields = metadata_fields(metadata, token);
    shape->form = FORM_ENUM;
    shape->type.element = shape->fields->type.element;
    shape->has_flags = metadata_attribute(metadata, token, "FlagsAttribute").size;
    shape->constants = calloc(fields.end - fields.first + 1, sizeof(*shape->constants));
    for (uint32_t field = fields.first;
         shape->constants && field < fields.end && shape->constant_count < MAX_CONSTANTS; field++) {
        struct cursor value = cursor_over(metadata_constant(metadata, field));
        char *name = value.left && value.left <= sizeof(uint64_t)
                         ? copy_of(metadata_field_name(metadata, field))
                         : NULL;
        if (name)
            shape->constants[shape->constant_count++] =
                (struct constant){name, cursor_uint(&value, value.left)};
    }
}

/* Plus one, or zero if the builder is not one of the framework's. */
static uint32_t find_task(const struct shape *builder)
{
    if (!builder)
        return 0;
    const struct field *task = shape_field(builder, span_of_string("m_task"));
    const struct field *inner = shape_field(builder, span_of_string("_builder"));
    inner = inner ? inner : shape_field(builder, span_of_string("MethodBuilder"));
    if (task && task->type.element == ELEMENT_TYPE_OBJECT)
        return task->offset + 1;
    uint32_t offset = inner ? find_task(inner->type.shape) : 0;
    return offset ? inner->offset + offset : 0;
}

void shape_find_task(struct shape *shape)
{
    const struct field *builder = shape_field_for(shape, GENERATED_BUILDER);
    uint32_t offset = builder ? find_task(builder->type.shape) : 0;
    shape->task_offset = offset ? builder->offset + offset : 0;
}

void shape_free(struct shape *shape)
{
    for (uint32_t i = 0; i < shape->field_count; i++)
        free(shape->fields[i].name);
    for (uint32_t i = 0; i < shape->constant_count; i++)
        free(shape->constants[i].name);
    free(shape->fields);
    free(shape->constants);
    free(shape->name);
    free(shape);
}

const struct field *shape_field(const struct shape *shape, struct span name)
{
    for (uint32_t i = 0; i < shape->field_count; i++) {
        if (span_is(name, shape->fields[i].name))
            return &shape->fields[i];
    }
    return NULL;
}

const struct field *shape_field_for(const struct shape *shape, enum generated_role role)
{
    for (uint32_t i = 0; i < shape->field_count; i++) {
        if (shape->fields[i].role == role)
            return &shape->fields[i];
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
        return type.shape->size;
    if (type.element == ELEMENT_TYPE_END)
        return 0;
    return type.element < COUNT_OF(sizes) && sizes[type.element] ? sizes[type.element]
                                                                 : sizeof(uint64_t);
}

CorElementType type_element(struct type_reading reading)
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
