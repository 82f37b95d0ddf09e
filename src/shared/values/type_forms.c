/* What a type means, going by its name, its attributes and the types that it derives from. */
#include "shared/image/members.h"
#include "shared/values/collection_layout.h"
#include "shared/values/field_types.h"
#include "shared/values/struct_size.h"

#include <stdlib.h>

enum { MAX_CONSTANTS = 4096, MAX_NESTING = 16 };

#define FSHARP "Microsoft.FSharp.Core"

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
    {FSHARP, "FSharpValueOption`1", FORM_NULLABLE, {"Tag", "item"}},
    {FSHARP, "FSharpOption`1", FORM_CELL, {"value"}},
    {FSHARP, "FSharpRef`1", FORM_CELL, {"contents"}},
};

static void take_form(struct shape *shape, enum shape_form form, const char *const parts[3])
{
    for (size_t i = 0; i < COUNT_OF(shape->parts) && parts[i]; i++) {
        shape->parts[i] = shape_field(shape, span_of_string(parts[i]));
        if (!shape->parts[i])
            return;
    }
    shape->form = form;
}

/* Those of System are trusted only in the core library, since a span's fields lead anywhere. */
static void take_known_form(struct shape *shape)
{
    struct metadata_type type = metadata_type(shape->metadata, shape->token);
    bool is_trusted = shape->is_core || span_is(type.namespace, FSHARP);
    for (size_t i = 0; is_trusted && i < COUNT_OF(known_forms); i++) {
        if (metadata_type_is(type, known_forms[i].namespace, known_forms[i].name))
            take_form(shape, known_forms[i].form, known_forms[i].parts);
    }
}

void shape_make_task(struct shape *shape)
{
    take_form(shape, FORM_TASK, (const char *const[3]){"m_stateFlags"});
}

static void take_constants(struct shape *shape, const struct metadata *metadata, uint32_t token)
{
    struct token_range fields = metadata_fields(metadata, token);
    shape->form = FORM_ENUM;
    shape->constants = calloc(fields.end - fields.first + 1, sizeof(*shape->constants));
    for (uint32_t field = fields.first;
         shape->constants && field < fields.end && shape->constant_count < MAX_CONSTANTS; field++) {
        struct cursor value = cursor_over(metadata_constant(metadata, field));
        struct span text = metadata_field_name(metadata, field);
        char *name = value.left && value.left <= sizeof(uint64_t) && text.size
                         ? strndup((const char *)text.data, text.size)
                         : NULL;
        if (name)
            shape->constants[shape->constant_count++] =
                (struct constant){name, cursor_uint(&value, value.left)};
    }
}

void shape_make_enum(struct shape *shape, const struct metadata *metadata, uint32_t token)
{
    shape->type.element = shape->fields->type.element;
    shape->has_flags = metadata_attribute(metadata, token, "FlagsAttribute").size;
    take_constants(shape, metadata, token);
}

static void rename_field(struct field *field, const char *name)
{
    char *copy = strdup(name);
    if (copy) {
        free(field->name);
        field->name = copy;
    }
}

/* An F# union numbers its cases, and has their names in a nested class. */
static void name_union_cases(struct shape *shape, const struct lineage_type *type,
                             struct field *field)
{
    struct metadata_type wanted = {.name = span_of_string("Tags"), .enclosing = type->token};
    bool is_tag = field->type.element == ELEMENT_TYPE_I4 && strcmp(field->name, "_tag") == 0;
    uint32_t tags = is_tag ? metadata_find_type(type->metadata, wanted) : 0;
    struct shape *cases = tags ? shape_new_owned(shape) : NULL;
    if (!cases)
        return;
    take_constants(cases, type->metadata, tags);
    field->type.shape = cases;
    rename_field(field, "Tag");
}

/* Such a struct declares its first element, or some words, and has room for all of them. */
static void take_inline_elements(struct shape *shape, const struct lineage_type *type)
{
    enum { PROLOGUE = 2 };
    struct metadata_type name = metadata_type(type->metadata, type->token);
    struct cursor attribute = cursor_at(
        metadata_attribute(type->metadata, type->token, "InlineArrayAttribute"), PROLOGUE);
    uint32_t length = cursor_u32(&attribute);
    bool is_vector =
        type->is_core && type->argument_names.size && span_starts_with(name.name, "Vector");
    bool is_fixed =
        shape->field_count == 1 && strcmp(shape->fields->name, "FixedElementField") == 0;
    if (!is_vector && !is_fixed && !(length && shape->field_count == 1))
        return;
    shape->element = is_vector ? type->argument_type(type->context, 0) : shape->fields->type;
    if (is_vector && (shape->element.shape || shape->element.element == ELEMENT_TYPE_OBJECT))
        return;
    shape->stride = value_type_stride(shape->element);
    uint32_t size = is_fixed ? struct_stated_size(shape) : shape->size;
    shape->length = length || !shape->stride ? length : size / shape->stride;
    bool fits = shape->stride && (uint64_t)shape->length * shape->stride <= shape->size;
    shape->form = fits ? FORM_INLINE : FORM_UNKNOWN;
}

static void add_reflection_name(const struct metadata *metadata, uint32_t token, unsigned depth,
                                struct buffer *out)
{
    struct metadata_type type = metadata_type(metadata, token);
    if (type.enclosing && depth < MAX_NESTING)
        add_reflection_name(metadata, type.enclosing, depth + 1, out);
    buffer_add_span(out, type.namespace);
    buffer_add_text(out, type.enclosing ? "+" : type.namespace.size ? "." : "");
    buffer_add_span(out, type.name);
}

static void look_for_collection(struct shape *shape, const struct lineage_type *type)
{
    struct buffer name = {0};
    add_reflection_name(type->metadata, type->token, 0, &name);
    struct lineage *lineage = &shape->lineage;
    lineage->collection = collection_type_named(buffer_text(&name));
    lineage->collection_fields = lineage->fields_seen;
    lineage->is_of_chars =
        span_equal(type->argument_names, (struct span){(const uint8_t *)"char", 5});
    /* What a class of the application's adds to a collection is worth showing. */
    if (!lineage->collection && !span_starts_with(buffer_span(&name), "System.Collections."))
        lineage->own_fields = shape->field_count;
    buffer_free(&name);
}

void shape_add_type(struct shape *shape, const struct lineage_type *type)
{
    for (uint32_t i = shape->lineage.fields_seen; i < shape->field_count; i++) {
        field_take_true_type(shape, type, &shape->fields[i]);
        name_union_cases(shape, type, &shape->fields[i]);
    }
    if (!shape->metadata) {
        shape->metadata = type->metadata;
        shape->token = type->token;
        shape->is_core = type->is_core;
        if (shape->type.element == ELEMENT_TYPE_VALUETYPE)
            take_inline_elements(shape, type);
    }
    if (!shape->lineage.collection)
        look_for_collection(shape, type);
    shape->lineage.fields_seen = shape->field_count;
}

static void take_layout(struct shape *shape)
{
    const struct lineage *lineage = &shape->lineage;
    struct collection_layout *layout =
        collection_layout_new(lineage->collection, shape, lineage->collection_fields);
    shape->layout = layout;
    if (!layout || layout->kind == KIND_NODE)
        return;
    shape->form = FORM_COLLECTION;
    if (layout->kind == KIND_MEMORY)
        layout->kind = lineage->is_of_chars ? KIND_TEXT : KIND_LIST;
    for (uint32_t i = lineage->own_fields; i < shape->field_count; i++)
        shape->fields[i].is_internal = true;
    if (layout->step_count && layout->steps->verb == STEP_KEY) {
        struct field *key = &shape->fields[layout->steps->fields->index];
        key->is_internal = false;
        rename_field(key, GROUP_KEY);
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

void shape_finish(struct shape *shape)
{
    if (shape->form == FORM_FIELDS && shape->metadata)
        take_known_form(shape);
    if (shape->form == FORM_FIELDS && shape->lineage.collection)
        take_layout(shape);
    const struct field *builder = shape_field_for(shape, GENERATED_BUILDER);
    uint32_t offset = builder ? find_task(builder->type.shape) : 0;
    shape->task_offset = offset ? builder->offset + offset : 0;
}
