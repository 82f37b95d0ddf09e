#include "agent/naming/names.h"

#include "agent/core/process.h"
#include "agent/naming/instance.h"
#include "agent/naming/pointer_types.h"
#include "agent/naming/tokens.h"
#include "shared/naming/origin.h"
#include "shared/naming/spelling.h"

enum { MAX_NESTING = 64 };

static void list_nesting(const struct module *module, mdTypeDef token, unsigned depth,
                         struct buffer *out)
{
    struct buffer name = {0};
    mdTypeDef enclosing = token_type_name(module, token, &name);
    if (enclosing && depth < MAX_NESTING)
        list_nesting(module, enclosing, depth + 1, out);
    buffer_add(out, buffer_text(&name), name.size + 1);
    buffer_free(&name);
}

static void list_arguments(struct traversal *traversal, const struct instance *owner,
                           struct buffer *out);

static void add_type(struct traversal *traversal, ClassID id, struct buffer *out);

static void add_inner_type(struct traversal *traversal, ClassID id, struct buffer *out)
{
    size_t size = out->size;
    traversal->depth++;
    add_type(traversal, id, out);
    traversal->depth--;
    if (out->size == size)
        buffer_add_byte(out, '?');
}

static void add_pointer(struct traversal *traversal, struct pointer_type pointer,
                        struct buffer *out)
{
    if (pointer.element != ELEMENT_TYPE_FNPTR) {
        add_inner_type(traversal, pointer.target, out);
        buffer_add_byte(out, pointer.element == ELEMENT_TYPE_BYREF ? '&' : '*');
        return;
    }
    buffer_add_text(out, FUNCTION_POINTER);
    for (uint32_t i = 0; i < pointer.parameter_count; i++) {
        add_inner_type(traversal, pointer.parameters[i], out);
        buffer_add_text(out, ", ");
    }
    add_inner_type(traversal, pointer.target, out);
    buffer_add_byte(out, '>');
}

/* Adds nothing for System.__Canon, which stands for any reference type in shared code. */
static void add_type(struct traversal *traversal, ClassID id, struct buffer *out)
{
    struct instance type;
    struct pointer_type pointer;
    CorElementType element_kind;
    ClassID element;
    uint32_t rank;
    if (!id)
        return;
    if (!traversal_may_visit(traversal)) {
        buffer_add_text(out, "...");
    } else if (traversal->as_shared && !type_is_struct(id)) {
        traversal->met_references = true;
    } else if (pointer_type_read(id, &pointer)) {
        add_pointer(traversal, pointer, out);
    } else if (CLR(IsArrayClass, id, &element_kind, &element, &rank) == S_OK) {
        size_t size = out->size;
        add_inner_type(traversal, element, out);
        spell_array(rank, size, out);
    } else if (instance_of_type(id, &type)) {
        struct buffer nesting = {0};
        struct buffer arguments = {0};
        list_nesting(type.module, type.token, 0, &nesting);
        list_arguments(traversal, &type, &arguments);
        struct definition made = {
            &type.module->metadata, type.token, 0, buffer_span(&arguments), {0}};
        if (strcmp(buffer_text(&nesting), "System.__Canon") != 0 && !origin_spell(made, out))
            spell_type((struct type_name){buffer_span(&nesting), buffer_span(&arguments)}, out);
        buffer_free(&nesting);
        buffer_free(&arguments);
    }
}

static void list_arguments(struct traversal *traversal, const struct instance *owner,
                           struct buffer *out)
{
    traversal->depth++;
    for (uint32_t i = 0; i < owner->argument_count; i++) {
        size_t size = out->size;
        add_type(traversal, owner->arguments[i], out);
        /* Shared code serves every reference type, so we show the parameter's name. */
        if (out->size == size)
            token_generic_parameter(owner->module, owner->token, i, out);
        buffer_add_byte(out, 0);
    }
    traversal->depth--;
}

static void list_parameters(const struct module *module, mdToken owner, struct buffer *out)
{
    for (uint32_t i = 0; i < MAX_ARGUMENTS; i++) {
        size_t size = out->size;
        token_generic_parameter(module, owner, i, out);
        if (out->size == size)
            break;
        buffer_add_byte(out, 0);
    }
}

enum name_form { FORM_DEFINITION, FORM_FRAME, FORM_FRAME_AS_SHARED };

static void add_name(const struct instance *method, ClassID type_id, enum name_form form,
                     struct buffer *out)
{
    enum { FIRST_TO_NAME_SHARED_TYPES = 10 };
    struct traversal traversal = {.as_shared = form == FORM_FRAME_AS_SHARED};
    struct buffer name = {0};
    struct buffer nesting = {0};
    struct buffer type_arguments = {0};
    struct buffer method_arguments = {0};
    mdTypeDef owner = token_method_name(method->module, method->token, &name);
    list_nesting(method->module, owner, 0, &nesting);
    /* Before .NET 10, the runtime gives no ClassID for a type whose code is shared. */
    struct instance type;
    bool has_type = type_id && instance_of_type(type_id, &type);
    if (has_type)
        list_arguments(&traversal, &type, &type_arguments);
    if (!has_type ||
        (traversal.met_references && process_runtime_major() < FIRST_TO_NAME_SHARED_TYPES)) {
        buffer_truncate(&type_arguments, 0);
        list_parameters(method->module, owner, &type_arguments);
    }
    if (method->argument_count)
        list_arguments(&traversal, method, &method_arguments);
    else
        list_parameters(method->module, method->token, &method_arguments);
    struct definition made = {&method->module->metadata, owner, method->token,
                              buffer_span(&type_arguments), buffer_span(&method_arguments)};
    if (name.size && !(form == FORM_DEFINITION ? origin_spell : origin_spell_frame)(made, out))
        spell_method((struct type_name){buffer_span(&nesting), buffer_span(&type_arguments)},
                     buffer_span(&name), buffer_span(&method_arguments), out);
    buffer_free(&name);
    buffer_free(&nesting);
    buffer_free(&type_arguments);
    buffer_free(&method_arguments);
}

void name_method(FunctionID function, struct buffer *out)
{
    struct instance method;
    ClassID type;
    if (instance_of_method(function, &method, &type))
        add_name(&method, type, FORM_FRAME, out);
}

void name_method_as_shared(FunctionID function, struct buffer *out)
{
    struct instance method;
    ClassID type;
    if (instance_of_method(function, &method, &type))
        add_name(&method, type, FORM_FRAME_AS_SHARED, out);
}

void name_method_of_type(const struct module *module, mdMethodDef method, ClassID type,
                         struct buffer *out)
{
    add_name(&(struct instance){.module = (struct module *)module, .token = method}, type,
             FORM_FRAME_AS_SHARED, out);
}

void name_definition(const struct module *module, mdMethodDef method, struct buffer *out)
{
    add_name(&(struct instance){.module = (struct module *)module, .token = method}, 0,
             FORM_DEFINITION, out);
}

void name_declared_type(const struct module *module, mdTypeDef type, struct buffer *out)
{
    struct buffer nesting = {0};
    list_nesting(module, type, 0, &nesting);
    spell_type((struct type_name){.nesting = buffer_span(&nesting)}, out);
    buffer_free(&nesting);
}

void name_type(ClassID type, struct buffer *out)
{
    size_t size = out->size;
    struct instance instance;
    add_type(&(struct traversal){0}, type, out);
    if (out->size == size && instance_of_type(type, &instance))
        token_type_name(instance.module, instance.token, out);
}
