#include "cli/debugger/types.h"

#include "cli/debugger/debuggee.h"
#include "cli/support/memory.h"
#include "shared/base/idmap.h"
#include "shared/naming/declared.h"
#include "shared/naming/spelling.h"
#include "shared/values/struct_size.h"

enum { OBJECT_HEADERS = 16, MAX_NAME_SIZE = 2000 };

static struct idmap layouts;

struct type_definition type_definition_of(ICorDebugType *type)
{
    OWNED ICorDebugClass *class = NULL;
    OWNED ICorDebugModule *module = NULL;
    uint32_t token = 0;
    COM(Type, GetClass, type, &class);
    COM(Class, GetModule, class, &module);
    COM(Class, GetToken, class, &token);
    const struct assembly *assembly = assemblies_find(module);
    bool is_known = assembly && metadata_type(&assembly->metadata, token).name.size;
    return (struct type_definition){is_known ? assembly : NULL, token};
}

ICorDebugType **type_list_take(ICorDebugTypeEnum *types)
{
    ICorDebugType **list = NULL;
    ICorDebugType *type;
    for (uint32_t count; SUCCEEDED(COM(TypeEnum, Next, types, 1, &type, &count)) && count;)
        arrput(list, type);
    return list;
}

void type_list_free(ICorDebugType **list)
{
    for (size_t i = 0; i < arrlenu(list); i++)
        com_release(list[i]);
    arrfree(list);
}

static ICorDebugType **arguments_of(ICorDebugType *type)
{
    OWNED ICorDebugTypeEnum *arguments = NULL;
    COM(Type, EnumerateTypeParameters, type, &arguments);
    return type_list_take(arguments);
}

void type_list_spell(ICorDebugType *const *types, size_t count, struct buffer *list)
{
    for (size_t i = 0; i < count && list->size < MAX_NAME_SIZE; i++) {
        type_add_name(types[i], list);
        buffer_add_byte(list, 0);
    }
}

static CorElementType element_of(ICorDebugType *type)
{
    CorElementType element = ELEMENT_TYPE_END;
    COM(Type, GetType, type, &element);
    return element;
}

static void add_named(ICorDebugType *type, struct buffer *out)
{
    struct type_definition definition = type_definition_of(type);
    const char *system_name = signature_type_name(element_of(type));
    struct buffer nesting = {0};
    struct buffer spelled = {0};
    if (definition.assembly && !system_name)
        declared_nesting(&definition.assembly->metadata, definition.token, &nesting);
    else
        buffer_add_format(&nesting, "%s%s%c", system_name ? "System." : "",
                          system_name ? system_name : "?", 0);
    ICorDebugType **arguments = arguments_of(type);
    type_list_spell(arguments, arrlenu(arguments), &spelled);
    spell_type((struct type_name){buffer_span(&nesting), buffer_span(&spelled)}, out);
    type_list_free(arguments);
    buffer_free(&nesting);
    buffer_free(&spelled);
}

void type_add_name(ICorDebugType *type, struct buffer *out)
{
    CorElementType element = element_of(type);
    if (element != ELEMENT_TYPE_SZARRAY && element != ELEMENT_TYPE_ARRAY &&
        element != ELEMENT_TYPE_PTR) {
        add_named(type, out);
        return;
    }
    OWNED ICorDebugType *inner = NULL;
    uint32_t rank = 0;
    size_t start = out->size;
    COM(Type, GetFirstTypeParameter, type, &inner);
    type_add_name(inner, out);
    if (SUCCEEDED(COM(Type, GetRank, type, &rank)))
        spell_array(rank, start, out);
    else
        buffer_add_byte(out, '*');
}

static const struct type_layout *layout_of(COR_TYPEID id);

static ICorDebugType *array_of(ICorDebugType *element, CorElementType kind, uint32_t rank)
{
    OWNED ICorDebugAssembly *any = NULL;
    OWNED ICorDebugAppDomain *domain = NULL;
    ICorDebugType *array = NULL;
    COM(Module, GetAssembly, assemblies[0]->module, &any);
    COM(Assembly, GetAppDomain, any, &domain);
    OWNED ICorDebugAppDomain2 *maker = COM_AS(AppDomain2, domain);
    if (element)
        COM(AppDomain2, GetArrayOrPointerType, maker, kind, rank, element, &array);
    return array;
}

ICorDebugType *type_instantiate(struct type_definition definition, ICorDebugType **arguments,
                                size_t count)
{
    OWNED ICorDebugClass *class = NULL;
    ICorDebugType *type = NULL;
    COM(Module, GetClassFromToken, definition.assembly->module, definition.token, &class);
    OWNED ICorDebugClass2 *generic = COM_AS(Class2, class);
    COM(Class2, GetParameterizedType, generic, ELEMENT_TYPE_CLASS, (uint32_t)count, arguments,
        &type);
    return type;
}

static struct type_definition system_definition(const char *name)
{
    struct metadata_type wanted = {span_of_string("System"), span_of_string(name), 0};
    for (size_t i = 0; i < arrlenu(assemblies); i++) {
        if (assembly_is_core(assemblies[i]))
            return (struct type_definition){assemblies[i],
                                            metadata_find_type(&assemblies[i]->metadata, wanted)};
    }
    return (struct type_definition){0};
}

/*
 * On .NET 8, a type that we found by its id belongs to no domain, and asking for its id crashes the
 * library. So we build an equal type from its parts.
 */
static ICorDebugType *rebuild(ICorDebugType *type)
{
    CorElementType element = element_of(type);
    ICorDebugType **arguments = arguments_of(type);
    bool is_whole = true;
    for (size_t i = 0; i < arrlenu(arguments); i++) {
        OWNED ICorDebugType *old = arguments[i];
        is_whole &= (arguments[i] = rebuild(old)) != NULL;
    }
    const char *system_name = signature_type_name(element);
    struct type_definition definition =
        system_name ? system_definition(system_name) : type_definition_of(type);
    uint32_t rank = 0;
    ICorDebugType *built = NULL;
    if (system_name || element == ELEMENT_TYPE_CLASS || element == ELEMENT_TYPE_VALUETYPE)
        built = is_whole && definition.assembly
                    ? type_instantiate(definition, arguments, arrlenu(arguments))
                    : NULL;
    else if (arguments)
        built =
            SUCCEEDED(COM(Type, GetRank, type, &rank)) ? array_of(*arguments, element, rank) : NULL;
    else
        built = com_keep(type);
    type_list_free(arguments);
    return built;
}

static COR_TYPEID id_of(ICorDebugType *type)
{
    OWNED ICorDebugType *built = rebuild(type);
    OWNED ICorDebugType2 *identified = COM_AS(Type2, built);
    COR_TYPEID id;
    return SUCCEEDED(COM(Type2, GetTypeID, identified, &id)) ? id : (COR_TYPEID){0};
}

static ICorDebugType *type_with(COR_TYPEID id)
{
    ICorDebugType *type = NULL;
    return SUCCEEDED(COM(Process5, GetTypeForTypeID, debuggee.heap, id, &type)) ? type : NULL;
}

struct type_definition type_definition_of_layout(const struct type_layout *layout)
{
    OWNED ICorDebugType *type = type_with((COR_TYPEID){layout->id, 0});
    return type_definition_of(type);
}

ICorDebugType **type_arguments_of_layout(const struct type_layout *layout)
{
    OWNED ICorDebugType *type = type_with((COR_TYPEID){layout->id, 0});
    OWNED ICorDebugType *built = rebuild(type);
    return arguments_of(built);
}

struct value_type type_of_variable(ICorDebugType *type)
{
    CorElementType element = type_element((struct type_header){.element = element_of(type)});
    const struct type_layout *layout =
        element == ELEMENT_TYPE_VALUETYPE ? layout_of(id_of(type)) : NULL;
    return layout ? layout->type
                  : (struct value_type){
                        element == ELEMENT_TYPE_VALUETYPE ? ELEMENT_TYPE_END : element, NULL};
}

static bool add_field(struct type_layout *layout, const struct metadata *metadata,
                      ICorDebugType **arguments, COR_FIELD place)
{
    struct type_header reading =
        signature_peek_type(span_from(metadata_signature(metadata, place.token), 1));
    struct field field = {.offset = place.offset};
    field.type.element = reading.by_reference ? ELEMENT_TYPE_PTR : type_element(reading);
    if (field.type.element != ELEMENT_TYPE_VALUETYPE)
        return layout_add_field(layout, metadata, place.token, field);
    /*
     * The runtime gives a field's type with a placeholder for each reference type in it, so we
     * prefer the owner's generic argument.
     */
    const struct type_layout *inner = layout_of(place.id);
    bool is_argument = reading.element == ELEMENT_TYPE_VAR && reading.number < arrlenu(arguments);
    field.type = is_argument ? type_of_variable(arguments[reading.number]) : (struct value_type){0};
    if (!field.type.element && inner)
        field.type = inner->type;
    return layout_add_field(layout, metadata, place.token, field);
}

static void set_name(struct type_layout *layout, ICorDebugType *type)
{
    struct buffer name = {0};
    type_add_name(type, &name);
    free(layout->name);
    layout->name = buffer_take(&name);
}

static bool add_own_fields(struct type_layout *layout, COR_TYPEID id, ICorDebugType *type,
                           uint32_t count)
{
    const struct assembly *assembly = type_definition_of(type).assembly;
    COR_FIELD *places = xcalloc(count, sizeof(*places));
    ICorDebugType **arguments = arguments_of(type);
    bool sound = assembly && SUCCEEDED(COM(Process5, GetTypeFields, debuggee.heap, id, count,
                                           places, &(uint32_t){0}));
    for (uint32_t i = 0; sound && i < count; i++)
        sound = add_field(layout, &assembly->metadata, arguments, places[i]);
    type_list_free(arguments);
    free(places);
    return sound;
}

/* The result has an empty name unless the type is in the core library. */
static struct metadata_type core_type_of(ICorDebugType *type)
{
    struct type_definition definition = type_definition_of(type);
    return definition.assembly && assembly_is_core(definition.assembly)
               ? metadata_type(&definition.assembly->metadata, definition.token)
               : (struct metadata_type){0};
}

static struct value_type argument_type(const void *context, uint32_t number)
{
    ICorDebugType *const *arguments = context;
    return number < arrlenu(arguments) ? type_of_variable(arguments[number])
                                       : (struct value_type){0};
}

static void add_type(struct type_layout *layout, ICorDebugType *type)
{
    struct type_definition definition = type_definition_of(type);
    if (!definition.assembly)
        return;
    ICorDebugType **arguments = arguments_of(type);
    struct buffer names = {0};
    type_list_spell(arguments, arrlenu(arguments), &names);
    layout_add_type(layout,
                    &(struct hierarchy_type){&definition.assembly->metadata, definition.token,
                                             assembly_is_core(definition.assembly),
                                             buffer_span(&names), argument_type, arguments});
    buffer_free(&names);
    type_list_free(arguments);
}

static void add_all_fields(struct type_layout *layout, COR_TYPEID id)
{
    bool is_task = false;
    bool is_enum = false;
    OWNED ICorDebugType *own = type_with(id);
    for (COR_TYPE_LAYOUT runtime_layout; id.token1; id = runtime_layout.parent_id) {
        OWNED ICorDebugType *type = type_with(id);
        if (FAILED(COM(Process5, GetTypeLayout, debuggee.heap, id, &runtime_layout)) ||
            (runtime_layout.field_count &&
             !add_own_fields(layout, id, type, runtime_layout.field_count))) {
            layout->form = FORM_UNKNOWN;
            return;
        }
        add_type(layout, type);
        is_enum |= metadata_type_is(core_type_of(type), "System", "Enum");
        if (!is_task && core_type_is_task(core_type_of(type))) {
            is_task = true;
            set_name(layout, type);
        }
    }
    struct type_definition definition = type_definition_of(own);
    if (is_task)
        layout_make_task(layout);
    else if (is_enum && layout->field_count == 1)
        layout_make_enum(layout, &definition.assembly->metadata, definition.token);
    layout_finish(layout);
}

/* The runtime rounds a struct's size up to whole words, but an array's element size is exact. */
static uint32_t exact_size(ICorDebugType *type)
{
    OWNED ICorDebugType *array = array_of(type, ELEMENT_TYPE_SZARRAY, 1);
    COR_ARRAY_LAYOUT runtime_layout;
    return SUCCEEDED(COM(Process5, GetArrayLayout, debuggee.heap, id_of(array), &runtime_layout))
               ? runtime_layout.element_size
               : 0;
}

static bool ends_in_field(const struct type_layout *layout)
{
    bool found = false;
    for (const struct field *field = layout->fields; field < layout->fields + layout->field_count;
         field++)
        found |= field->type.element != ELEMENT_TYPE_VALUETYPE &&
                 field->offset + value_type_size(field->type) == layout->size;
    return found;
}

/* If we cannot find the size of its elements, we show a span as an ordinary struct. */
static void finish_span(struct type_layout *layout, ICorDebugType *type)
{
    OWNED ICorDebugType *element = NULL;
    COM(Type, GetFirstTypeParameter, type, &element);
    layout->element = type_of_variable(element);
    bool is_rounded =
        layout->element.element == ELEMENT_TYPE_VALUETYPE && !ends_in_field(layout->element.layout);
    layout->stride = is_rounded ? exact_size(element) : value_type_size(layout->element);
    layout->stride = layout->stride ? layout->stride : value_type_stride(layout->element);
    layout->form = layout->stride ? FORM_SPAN : FORM_FIELDS;
}

static void make_array(struct type_layout *layout, COR_ARRAY_LAYOUT runtime_layout,
                       ICorDebugType *type)
{
    OWNED ICorDebugType *element = NULL;
    bool is_array =
        element_of(type) == ELEMENT_TYPE_SZARRAY || element_of(type) == ELEMENT_TYPE_ARRAY;
    COM(Type, GetFirstTypeParameter, type, &element);
    const struct type_layout *of_struct = is_array && element_of(element) == ELEMENT_TYPE_VALUETYPE
                                              ? layout_of(runtime_layout.component_id)
                                              : NULL;
    layout->form = is_array ? FORM_ARRAY : FORM_STRING;
    layout->element = of_struct ? of_struct->type : type_of_variable(element);
    layout->data_offset = runtime_layout.first_element_offset;
    layout->length_offset = runtime_layout.count_offset;
    layout->stride = runtime_layout.element_size;
    layout->rank = runtime_layout.rank_count;
}

static void make_layout(struct type_layout *layout, COR_TYPEID id, ICorDebugType *type)
{
    CorElementType element = element_of(type);
    COR_ARRAY_LAYOUT array;
    COR_TYPE_LAYOUT runtime_layout;
    layout->type.element = ELEMENT_TYPE_OBJECT;
    set_name(layout, type);
    if (SUCCEEDED(COM(Process5, GetArrayLayout, debuggee.heap, id, &array))) {
        make_array(layout, array, type);
    } else if (SUCCEEDED(COM(Process5, GetTypeLayout, debuggee.heap, id, &runtime_layout))) {
        layout->size = runtime_layout.object_size - OBJECT_HEADERS;
        layout->size_is_rounded = true;
        CorElementType primitive =
            element == ELEMENT_TYPE_CLASS || element == ELEMENT_TYPE_VALUETYPE
                ? core_type_primitive(core_type_of(type))
                : element;
        if (runtime_layout.box_offset)
            layout->type = primitive ? (struct value_type){primitive, NULL}
                                     : (struct value_type){ELEMENT_TYPE_VALUETYPE, layout};
        if (!runtime_layout.box_offset || !primitive)
            add_all_fields(layout, id);
        if (layout->form == FORM_SPAN)
            finish_span(layout, type);
    } else {
        layout->form = FORM_UNKNOWN;
    }
}

static const struct type_layout *layout_of(COR_TYPEID id)
{
    struct type_layout *layout = id.token1 ? idmap_get_pointer(&layouts, id.token1) : NULL;
    OWNED ICorDebugType *type = id.token1 && !layout ? type_with(id) : NULL;
    if (type) {
        layout = xcalloc(1, sizeof(*layout));
        layout->id = id.token1;
        make_layout(layout, id, type);
        must(idmap_put_pointer(&layouts, id.token1, layout));
    }
    return layout;
}

const struct type_layout *type_of_object(uint64_t address, uint64_t method_table)
{
    const struct type_layout *known =
        method_table ? idmap_get_pointer(&layouts, method_table) : NULL;
    COR_TYPEID id;
    return known || FAILED(COM(Process5, GetTypeID, debuggee.heap, address, &id)) ? known
                                                                                  : layout_of(id);
}

static bool free_layout(void *layout, void *context)
{
    (void)context;
    layout_free(layout);
    return true;
}

void types_forget(void)
{
    idmap_sweep(&layouts, free_layout, NULL);
    idmap_free(&layouts);
}
