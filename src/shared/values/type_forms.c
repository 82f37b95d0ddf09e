/* Decides how to show a type, from its name, its attributes and its base types. */
#include "shared/image/members.h"
#include "shared/values/collection_layout.h"
#include "shared/values/field_types.h"
#include "shared/values/struct_size.h"

#include <stdlib.h>

enum { MAX_CONSTANTS = 4096, MAX_NESTING = 16 };

#define FSHARP "Microsoft.FSharp.Core"

/* If a later runtime renames one of these fields, we show the type as an ordinary object. */
static const struct {
    const char *namespace;
    const char *name;
    enum type_form form;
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

static void take_form(struct type_layout *layout, enum type_form form, const char *const parts[3])
{
    for (size_t i = 0; i < COUNT_OF(layout->parts) && parts[i]; i++) {
        layout->parts[i] = layout_field(layout, span_of_string(parts[i]));
        if (!layout->parts[i])
            return;
    }
    layout->form = form;
}

/*
 * We trust a System type only in the core library: the pointer in a look-alike of Span could lead
 * anywhere.
 */
static void take_known_form(struct type_layout *layout)
{
    struct metadata_type type = metadata_type(layout->metadata, layout->token);
    bool is_trusted = layout->is_core || span_is(type.namespace, FSHARP);
    for (size_t i = 0; is_trusted && i < COUNT_OF(known_forms); i++) {
        if (metadata_type_is(type, known_forms[i].namespace, known_forms[i].name))
            take_form(layout, known_forms[i].form, known_forms[i].parts);
    }
}

void layout_make_task(struct type_layout *layout)
{
    take_form(layout, FORM_TASK, (const char *const[3]){"m_stateFlags"});
}

static void take_constants(struct type_layout *layout, const struct metadata *metadata,
                           uint32_t token)
{
    struct token_range fields = metadata_fields(metadata, token);
    layout->form = FORM_ENUM;
    layout->constants = calloc(fields.end - fields.first + 1, sizeof(*layout->constants));
    for (uint32_t field = fields.first;
         layout->constants && field < fields.end && layout->constant_count < MAX_CONSTANTS;
         field++) {
        struct cursor value = cursor_over(metadata_constant(metadata, field));
        struct span text = metadata_field_name(metadata, field);
        char *name = value.left && value.left <= sizeof(uint64_t) && text.size
                         ? strndup((const char *)text.data, text.size)
                         : NULL;
        if (name)
            layout->constants[layout->constant_count++] =
                (struct constant){name, cursor_uint(&value, value.left)};
    }
}

void layout_make_enum(struct type_layout *layout, const struct metadata *metadata, uint32_t token)
{
    layout->type.element = layout->fields->type.element;
    layout->has_flags = metadata_attribute(metadata, token, "FlagsAttribute").size;
    take_constants(layout, metadata, token);
}

static void rename_field(struct field *field, const char *name)
{
    char *copy = strdup(name);
    if (copy) {
        free(field->name);
        field->name = copy;
    }
}

/* An F# union stores its case as a number. The cases' names are constants in a nested class. */
static void name_union_cases(struct type_layout *layout, const struct hierarchy_type *type,
                             struct field *field)
{
    struct metadata_type wanted = {.name = span_of_string("Tags"), .enclosing = type->token};
    bool is_tag = field->type.element == ELEMENT_TYPE_I4 && strcmp(field->name, "_tag") == 0;
    uint32_t tags = is_tag ? metadata_find_type(type->metadata, wanted) : 0;
    struct type_layout *cases = tags ? type_layout_new_owned(layout) : NULL;
    if (!cases)
        return;
    take_constants(cases, type->metadata, tags);
    field->type.layout = cases;
    rename_field(field, "Tag");
}

/*
 * An inline array, a fixed buffer or a vector declares only its first element, or a few words, but
 * its size covers all elements.
 */
static void take_inline_elements(struct type_layout *layout, const struct hierarchy_type *type)
{
    enum { PROLOGUE = 2 };
    struct metadata_type name = metadata_type(type->metadata, type->token);
    struct cursor attribute = cursor_at(
        metadata_attribute(type->metadata, type->token, "InlineArrayAttribute"), PROLOGUE);
    uint32_t length = cursor_u32(&attribute);
    bool is_vector =
        type->is_core && type->argument_names.size && span_starts_with(name.name, "Vector");
    bool is_fixed =
        layout->field_count == 1 && strcmp(layout->fields->name, "FixedElementField") == 0;
    if (!is_vector && !is_fixed && !(length && layout->field_count == 1))
        return;
    layout->element = is_vector ? type->argument_type(type->context, 0) : layout->fields->type;
    if (is_vector && (layout->element.layout || layout->element.element == ELEMENT_TYPE_OBJECT))
        return;
    layout->stride = value_type_stride(layout->element);
    uint32_t size = is_fixed ? struct_stated_size(layout) : layout->size;
    layout->length = length || !layout->stride ? length : size / layout->stride;
    bool fits = layout->stride && (uint64_t)layout->length * layout->stride <= layout->size;
    layout->form = fits ? FORM_INLINE : FORM_UNKNOWN;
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

static void look_for_collection(struct type_layout *layout, const struct hierarchy_type *type)
{
    struct buffer name = {0};
    add_reflection_name(type->metadata, type->token, 0, &name);
    struct type_hierarchy *hierarchy = &layout->hierarchy;
    hierarchy->collection = collection_type_named(buffer_text(&name));
    hierarchy->collection_fields = hierarchy->fields_seen;
    hierarchy->is_of_chars =
        span_equal(type->argument_names, (struct span){(const uint8_t *)"char", 5});
    /* Keep showing the fields that an application's class adds to a collection. */
    if (!hierarchy->collection && !span_starts_with(buffer_span(&name), "System.Collections."))
        hierarchy->own_fields = layout->field_count;
    buffer_free(&name);
}

void layout_add_type(struct type_layout *layout, const struct hierarchy_type *type)
{
    for (uint32_t i = layout->hierarchy.fields_seen; i < layout->field_count; i++) {
        field_take_true_type(layout, type, &layout->fields[i]);
        name_union_cases(layout, type, &layout->fields[i]);
    }
    if (!layout->metadata) {
        layout->metadata = type->metadata;
        layout->token = type->token;
        layout->is_core = type->is_core;
        if (layout->type.element == ELEMENT_TYPE_VALUETYPE)
            take_inline_elements(layout, type);
    }
    if (!layout->hierarchy.collection)
        look_for_collection(layout, type);
    layout->hierarchy.fields_seen = layout->field_count;
}

static void take_layout(struct type_layout *layout)
{
    const struct type_hierarchy *hierarchy = &layout->hierarchy;
    struct collection_layout *collection =
        collection_layout_new(hierarchy->collection, layout, hierarchy->collection_fields);
    layout->collection = collection;
    if (!collection || collection->kind == KIND_NODE)
        return;
    layout->form = FORM_COLLECTION;
    if (collection->kind == KIND_MEMORY)
        collection->kind = hierarchy->is_of_chars ? KIND_TEXT : KIND_LIST;
    for (uint32_t i = hierarchy->own_fields; i < layout->field_count; i++)
        layout->fields[i].is_internal = true;
    if (collection->step_count && collection->steps->verb == STEP_KEY) {
        struct field *key = &layout->fields[collection->steps->fields->index];
        key->is_internal = false;
        rename_field(key, GROUP_KEY);
    }
}

/* Returns the offset of the builder's task plus one, or zero if it is not a framework builder. */
static uint32_t find_task(const struct type_layout *builder)
{
    if (!builder)
        return 0;
    const struct field *task = layout_field(builder, span_of_string("m_task"));
    const struct field *inner = layout_field(builder, span_of_string("_builder"));
    inner = inner ? inner : layout_field(builder, span_of_string("MethodBuilder"));
    if (task && task->type.element == ELEMENT_TYPE_OBJECT)
        return task->offset + 1;
    uint32_t offset = inner ? find_task(inner->type.layout) : 0;
    return offset ? inner->offset + offset : 0;
}

void layout_finish(struct type_layout *layout)
{
    if (layout->form == FORM_FIELDS && layout->metadata)
        take_known_form(layout);
    if (layout->form == FORM_FIELDS && layout->hierarchy.collection)
        take_layout(layout);
    const struct field *builder = layout_field_for(layout, GENERATED_BUILDER);
    uint32_t offset = builder ? find_task(builder->type.layout) : 0;
    layout->task_offset = offset ? builder->offset + offset : 0;
}
