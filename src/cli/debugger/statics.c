#include "cli/debugger/statics.h"

#include "cli/debugger/remote_memory.h"
#include "cli/debugger/types.h"
#include "cli/support/memory.h"
#include "shared/base/pattern.h"
#include "shared/naming/declared.h"

enum { FIELD_IS_STATIC = 0x10, FIELD_IS_CONSTANT = 0x40 };

static uint32_t flags_of(const struct metadata *metadata, uint32_t field)
{
    return metadata_cell(metadata, TABLE_FIELD, token_row(field), 0);
}

static uint32_t find_field(const struct metadata *metadata, uint32_t type, struct span name)
{
    /* A plain field, then the backing field of an automatic property in C#, Visual Basic and F#. */
    static const char *const forms[][2] = {
        {"", ""}, {"<", ">k__BackingField"}, {"_", ""}, {"", "@"}};
    uint32_t found = 0;
    for (size_t i = 0; i < COUNT_OF(forms) && !found; i++) {
        char *written =
            xformat("%s%.*s%s", forms[i][0], (int)name.size, (const char *)name.data, forms[i][1]);
        found = metadata_find_field(metadata, type, written);
        free(written);
    }
    return flags_of(metadata, found) & FIELD_IS_STATIC ? found : 0;
}

static struct value text_constant(struct span units)
{
    static const struct type_layout text = {.form = FORM_STRING, .data_offset = sizeof(uint32_t)};
    uint32_t length = (uint32_t)(units.size / sizeof(uint16_t));
    uint8_t *room = remote_memory_room(sizeof(length) + units.size);
    memcpy(room, &length, sizeof(length));
    if (units.size)
        memcpy(room + sizeof(length), units.data, units.size);
    return (struct value){{ELEMENT_TYPE_CLASS, &text}, room, false};
}

/* We show a constant by its enum name only if the enum itself declares it and is loaded. */
static struct variable read_constant(const struct metadata *metadata, uint32_t field,
                                     ICorDebugType *owner)
{
    uint32_t row = metadata_find_row(metadata, TABLE_CONSTANT, 1, token_row(field) << 2, 0);
    CorElementType element = metadata_cell(metadata, TABLE_CONSTANT, row, 0) & UINT8_MAX;
    struct span bytes = metadata_constant(metadata, field);
    if (element == ELEMENT_TYPE_STRING)
        return (struct variable){.value = text_constant(bytes)};
    struct cursor c = cursor_over(bytes);
    struct value value = remote_memory_reference(cursor_uint(&c, bytes.size <= 8 ? bytes.size : 0));
    struct value_type of_owner = type_of_variable(owner);
    value.type =
        of_owner.layout && of_owner.layout->form == FORM_ENUM
            ? of_owner
            : (struct value_type){type_element((struct type_header){.element = element}), NULL};
    return (struct variable){.value = value};
}

static struct variable read_static(ICorDebugType *type, uint32_t field, const struct frame *frame)
{
    OWNED ICorDebugValue *value = NULL;
    HRESULT status = COM(Type, GetStaticFieldValue, type, field, frame ? frame->il : NULL, &value);
    return variable_from(status, value);
}

static bool is_zero(struct variable variable)
{
    for (size_t i = 0; variable.reach == REACHED && i < value_type_size(variable.value.type); i++) {
        if (variable.value.at[i])
            return false;
    }
    return true;
}

/*
 * The runtime does not say whether a static constructor has run. We assume that it has if any of
 * the type's statics is not zero.
 */
static bool may_await_initialiser(ICorDebugType *type, struct type_definition definition,
                                  const struct frame *frame)
{
    const struct metadata *metadata = &definition.assembly->metadata;
    struct token_range methods = metadata_methods(metadata, definition.token);
    bool awaits = false;
    for (uint32_t method = methods.first; method < methods.end; method++)
        awaits |= span_is(metadata_method_name(metadata, method), ".cctor");
    struct token_range fields = metadata_fields(metadata, definition.token);
    for (uint32_t field = fields.first; awaits && field < fields.end; field++) {
        if ((flags_of(metadata, field) & (FIELD_IS_STATIC | FIELD_IS_CONSTANT)) == FIELD_IS_STATIC)
            awaits = is_zero(read_static(type, field, frame));
    }
    return awaits;
}

static bool find_in_type(ICorDebugType *type, const struct frame *frame, struct span name,
                         struct variable *found)
{
    struct type_definition definition = type_definition_of(type);
    if (!definition.assembly)
        return false;
    const struct metadata *metadata = &definition.assembly->metadata;
    uint32_t field = find_field(metadata, definition.token, name);
    if (!field) {
        OWNED ICorDebugType *base = NULL;
        COM(Type, GetBase, type, &base);
        return find_in_type(base, frame, name, found);
    }
    if (flags_of(metadata, field) & FIELD_IS_CONSTANT) {
        *found = read_constant(metadata, field, type);
        return true;
    }
    *found = read_static(type, field, frame);
    found->may_be_unset = found->reach == REACHED && is_zero(*found) &&
                          may_await_initialiser(type, definition, frame);
    return true;
}

/* A nested type's generic parameters start with those of its enclosing types. */
static ICorDebugType *instantiate(const struct assembly *assembly, uint32_t token,
                                  ICorDebugType **arguments)
{
    uint32_t count = metadata_generic_count(&assembly->metadata, token);
    return count <= arrlenu(arguments)
               ? type_instantiate((struct type_definition){assembly, token}, arguments, count)
               : NULL;
}

bool statics_find_nearby(const struct frame *frame, struct span name, struct variable *found)
{
    const struct metadata *metadata = &frame->assembly->metadata;
    ICorDebugType **arguments = frame_type_arguments(frame);
    bool is_found = false;
    for (uint32_t token = metadata_method_owner(metadata, frame->method); token && !is_found;
         token = metadata_type(metadata, token).enclosing) {
        OWNED ICorDebugType *type = instantiate(frame->assembly, token, arguments);
        is_found = find_in_type(type, frame, name, found);
    }
    type_list_free(arguments);
    return is_found;
}

static bool find_in_assembly(const struct assembly *assembly, const struct frame *frame,
                             const struct path_step *steps, size_t count, struct variable *found)
{
    const struct metadata *metadata = &assembly->metadata;
    struct buffer typed = {0};
    struct buffer name = {0};
    for (size_t i = 0; i < count; i++)
        buffer_add_format(&typed, i ? ".%.*s" : "%.*s", (int)steps[i].name.size,
                          (const char *)steps[i].name.data);
    bool is_found = false;
    for (uint32_t row = 1; row <= metadata->tables[TABLE_TYPE_DEF].count && !is_found; row++) {
        if (!span_equal(metadata_string(metadata, TABLE_TYPE_DEF, row, 1), steps[count - 1].name))
            continue;
        uint32_t token = TABLE_TYPE_DEF << 24 | row;
        buffer_truncate(&name, 0);
        declared_nesting(metadata, token, &name);
        buffer_truncate(&name, name.size - 1);
        for (size_t i = 0; i < name.size; i++)
            name.data[i] = name.data[i] ? name.data[i] : '.';
        OWNED ICorDebugType *type = pattern_matches(buffer_text(&typed), buffer_text(&name))
                                        ? instantiate(assembly, token, NULL)
                                        : NULL;
        is_found = find_in_type(type, frame, steps[count].name, found);
    }
    buffer_free(&typed);
    buffer_free(&name);
    return is_found;
}

size_t statics_find_qualified(const struct frame *frame, const struct operand *path,
                              struct variable *found)
{
    enum { OWN, USERS, OTHER, RANKS };
    for (int rank = OWN; rank < RANKS; rank++) {
        for (size_t i = 0; i < arrlenu(assemblies); i++) {
            const struct assembly *assembly = assemblies[i];
            int own_rank = frame && assembly == frame->assembly ? OWN
                           : assembly_is_users(assembly)        ? USERS
                                                                : OTHER;
            for (size_t count = 1;
                 own_rank == rank && count < path->step_count && path->steps[count].name.size;
                 count++) {
                if (find_in_assembly(assembly, frame, path->steps, count, found))
                    return count + 1;
            }
        }
    }
    return 0;
}

uint64_t statics_read_word(const struct frame *frame, const char *namespace, const char *class,
                           const char *name)
{
    const struct metadata *metadata = &frame->assembly->metadata;
    uint32_t token = metadata_find_type(
        metadata, (struct metadata_type){span_of_string(namespace), span_of_string(class), 0});
    uint32_t field = token ? metadata_find_field(metadata, token, name) : 0;
    OWNED ICorDebugType *type = field ? instantiate(frame->assembly, token, NULL) : NULL;
    struct variable variable = read_static(type, field, frame);
    return variable.reach == REACHED ? pointer_at(variable.value.at) : 0;
}
