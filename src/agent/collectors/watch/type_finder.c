#include "agent/collectors/watch/type_finder.h"

#include "agent/naming/method.h"
#include "shared/image/members.h"

enum { MAX_NESTING = 16 };

CorElementType type_primitive(const struct instance *type)
{
    return type->module == modules_core_library()
               ? core_type_primitive(metadata_type(&type->module->metadata, type->token))
               : ELEMENT_TYPE_END;
}

struct value_type type_of_class(ClassID id)
{
    struct instance instance;
    if (id && type_is_struct(id)) {
        const struct type_layout *layout = layout_cache_find_or_make(id);
        return layout ? layout->type : (struct value_type){0};
    }
    bool is_reference =
        id && (CLR(IsArrayClass, id, NULL, NULL, NULL) == S_OK || instance_of_type(id, &instance));
    return (struct value_type){.element = is_reference ? ELEMENT_TYPE_OBJECT : ELEMENT_TYPE_END};
}

struct definition {
    const struct module *module;
    mdTypeDef token;
};

struct search {
    struct metadata_type wanted;
    struct span assembly; /* empty to search every assembly's public types */
    struct definition found;
    unsigned count;
};

static void search_module(struct module *module, void *context)
{
    struct search *search = context;
    if (search->assembly.size
            ? !span_equal(metadata_assembly_name(&module->metadata), search->assembly)
            : module->collectible)
        return;
    mdTypeDef token = metadata_find_type(&module->metadata, search->wanted);
    if (token && (search->assembly.size || metadata_type_is_public(&module->metadata, token))) {
        search->found = (struct definition){module, token};
        search->count++;
    }
}

/*
 * The API does not resolve type references, so this searches by name: first in the assembly that is
 * named, and then wherever that may have forwarded the type. A wrong layout would be worse than
 * none, so several matches count as none.
 */
static struct definition find_definition(const struct module *module, mdToken token,
                                         unsigned nesting)
{
    if (token >> 24 != TABLE_TYPE_REF || nesting == MAX_NESTING)
        return (struct definition){token >> 24 == TABLE_TYPE_DEF ? module : NULL, token};
    const struct metadata *metadata = &module->metadata;
    struct search search = {.wanted = metadata_any_type(metadata, token)};
    if (search.wanted.enclosing) {
        struct definition outer = find_definition(module, search.wanted.enclosing, nesting + 1);
        search.wanted.enclosing = outer.token;
        mdTypeDef nested =
            outer.module ? metadata_find_type(&outer.module->metadata, search.wanted) : 0;
        return (struct definition){nested ? outer.module : NULL, nested};
    }
    const struct span places[] = {
        metadata_scope_name(metadata, metadata_reference_scope(metadata, token)),
        span_of_string(CORE_LIBRARY),
        {0}};
    for (size_t i = 0; i < COUNT_OF(places) && search.count == 0; i++) {
        search.assembly = places[i];
        modules_each(search_module, &search);
        /* The core library has private copies of some other assemblies' types. */
        if (i == 1 && search.count &&
            !metadata_type_is_public(&search.found.module->metadata, search.found.token))
            search.count = 0;
    }
    return search.count == 1 ? search.found : (struct definition){0};
}

static ClassID core_class(const char *name)
{
    const struct module *core = modules_core_library();
    mdTypeDef token =
        core && name
            ? metadata_find_type(&core->metadata, (struct metadata_type){span_of_string("System"),
                                                                         span_of_string(name), 0})
            : 0;
    ClassID id = 0;
    return token && SUCCEEDED(CLR(GetClassFromToken, core->id, token, &id)) ? id : 0;
}

/* Any reference type has object's layout, and loading the real type could load an assembly. */
static ClassID class_in_signature(const struct instance *owner, struct span type, bool collectible)
{
    struct type_header reading = signature_peek_type(type);
    if (reading.element == ELEMENT_TYPE_VAR)
        return reading.number < owner->argument_count ? owner->arguments[reading.number] : 0;
    if (signature_type_name(reading.element))
        return core_class(signature_type_name(reading.element));
    if (type_element(reading) == ELEMENT_TYPE_OBJECT)
        return core_class("Object");

    struct definition definition = find_definition(owner->module, reading.token, 0);
    ClassID id = 0;
    if (!definition.module ||
        (reading.is_generic && (definition.module->collectible || reading.number > MAX_ARGUMENTS)))
        return 0;
    if (!reading.is_generic)
        return SUCCEEDED(CLR(GetClassFromToken, definition.module->id, definition.token, &id)) ? id
                                                                                               : 0;
    ClassID arguments[MAX_ARGUMENTS];
    struct cursor c = cursor_over(reading.arguments);
    for (uint32_t i = 0; i < reading.number; i++) {
        arguments[i] = class_in_signature(owner, signature_take_type(&c), collectible);
        /* Never instantiate a generic type with an argument that may be unloading. */
        if (arguments[i] && collectible && type_is_collectible(arguments[i]))
            arguments[i] = type_is_struct(arguments[i]) ? 0 : core_class("Object");
        if (!arguments[i])
            return 0;
    }
    return SUCCEEDED(CLR(GetClassFromTokenAndTypeArgs, definition.module->id, definition.token,
                         reading.number, arguments, &id))
               ? id
               : 0;
}

struct value_type type_in_signature(const struct instance *owner, struct span type,
                                    bool collectible)
{
    struct type_header reading = signature_peek_type(type);
    CorElementType element = reading.by_reference ? ELEMENT_TYPE_PTR : type_element(reading);
    if (element != ELEMENT_TYPE_VALUETYPE)
        return (struct value_type){.element = element};
    struct value_type found = type_of_class(class_in_signature(owner, type, collectible));
    return reading.element == ELEMENT_TYPE_VALUETYPE && found.element == ELEMENT_TYPE_OBJECT
               ? (struct value_type){0}
               : found;
}
