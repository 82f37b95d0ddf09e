#include "agent/memory/statics.h"

#include "agent/naming/names.h"
#include "agent/watch/type_finder.h"
#include "image/members.h"
#include "recording/format.h"

enum { FIELD_STATIC = 0x10, FIELD_LITERAL = 0x40, FIELD_HAS_RVA = 0x100 };

/* Only of modules that are never unloaded. A collectible one's statics are no roots. */
struct static_field {
    const struct module *module;
    mdTypeDef owner;
    ClassID type; /* zero if it has no method to be found by */
    mdFieldDef token;
    bool is_boxed;
    bool is_found;
};

static struct buffer fields;
static struct buffer noted; /* an object, and then a name with its NUL */
static AppDomainID domain;

static struct static_field *next_field(struct static_field *previous)
{
    struct static_field *next = previous ? previous + 1 : (void *)fields.data;
    return next && (uint8_t *)next < fields.data + fields.size ? next : NULL;
}

/* The runtime has an id for a method only once its type is loaded, and loads nothing to find it. */
static ClassID find_loaded(const struct module *module, struct token_range methods)
{
    for (mdMethodDef method = methods.first; method < methods.end; method++) {
        FunctionID function;
        ClassID type = 0;
        HRESULT status = CLR(GetFunctionFromToken, module->id, method, &function);
        if (SUCCEEDED(status))
            CLR(GetFunctionInfo, function, &type, NULL, NULL);
        if (status != CORPROF_E_FUNCTION_IS_PARAMETERIZED)
            return type;
    }
    return 0;
}

static void list_type(const struct module *module, mdTypeDef owner)
{
    const struct metadata *metadata = &module->metadata;
    struct token_range all = metadata_fields(metadata, owner);
    for (mdFieldDef token = all.first; token < all.end; token++) {
        if ((metadata_cell(metadata, TABLE_FIELD, token_row(token), 0) &
             (FIELD_STATIC | FIELD_LITERAL | FIELD_HAS_RVA)) != FIELD_STATIC)
            continue;
        CorElementType element =
            type_element(signature_look_at(span_from(metadata_signature(metadata, token), 1)));
        if (element != ELEMENT_TYPE_OBJECT && element != ELEMENT_TYPE_VALUETYPE)
            continue;
        struct token_range methods = metadata_methods(metadata, owner);
        struct static_field field = {
            module, owner, find_loaded(module, methods), token, element == ELEMENT_TYPE_VALUETYPE,
            false};
        if ((!field.type && methods.first < methods.end) ||
            metadata_generic_parameter(metadata, owner, 0).size)
            return;
        buffer_add(&fields, &field, sizeof(field));
    }
}

static void list_module(struct module *module, void *unused)
{
    (void)unused;
    AssemblyID assembly;
    if (!domain && SUCCEEDED(CLR(GetModuleInfo, module->id, NULL, 0, NULL, NULL, &assembly)))
        CLR(GetAssemblyInfo, assembly, 0, NULL, NULL, &domain, NULL);
    for (uint32_t row = 1;
         !module->collectible && row <= module->metadata.tables[TABLE_TYPE_DEF].count; row++)
        list_type(module, TABLE_TYPE_DEF << 24 | row);
}

void statics_list(void)
{
    modules_each(list_module, NULL);
}

void statics_note(ObjectID object, struct text field)
{
    buffer_add(&noted, &object, sizeof(object));
    buffer_add_utf16(&noted, field.units, field.length);
    buffer_add_byte(&noted, 0);
}

static struct span name_of(const struct static_field *field)
{
    return metadata_field_name(&field->module->metadata, field->token);
}

static uint64_t key_of(ObjectID object, struct span name)
{
    return hash_bytes(object, name.data, name.size) | 1;
}

/* `field` is NULL if it could be one of several. */
static void visit_as(statics_visitor *visit, ObjectID object, const struct static_field *field,
                     struct span name)
{
    struct buffer text = {0};
    if (field)
        name_declared_type(field->module, field->owner, &text);
    else
        buffer_add_text(&text, "[unknown]");
    buffer_add_byte(&text, HEAP_FIELD_SEPARATOR);
    buffer_add_span(&text, name);
    visit(object, buffer_span(&text));
    buffer_free(&text);
}

/* The API gives no address in a type without methods, or whose static constructor is running. */
static void visit_noted(statics_visitor *visit, const struct idmap *found)
{
    struct idmap unfound = {0};
    for (struct static_field *field = NULL; (field = next_field(field));) {
        uint64_t key = key_of(0, name_of(field));
        if (!field->is_found)
            idmap_put_pointer(&unfound, key, idmap_get(&unfound, key) ? (void *)&unfound : field);
    }
    for (struct cursor c = cursor_over(buffer_span(&noted)); cursor_more(&c);) {
        ObjectID object = cursor_u64(&c);
        struct span name = cursor_string(&c);
        void *field = idmap_get_pointer(&unfound, key_of(0, name));
        if (field && !idmap_get(found, key_of(object, name)))
            visit_as(visit, object, field == &unfound ? NULL : field, name);
    }
    idmap_free(&unfound);
}

void statics_each(statics_visitor *visit)
{
    struct idmap found = {0};
    for (struct static_field *field = NULL; (field = next_field(field));) {
        void *address = NULL;
        field->is_found = field->type &&
                          SUCCEEDED(CLR(GetAppDomainStaticAddress, field->type, field->token,
                                        domain, &address)) &&
                          address;
        ObjectID object = !field->is_found  ? 0
                          : field->is_boxed ? (ObjectID)address - sizeof(ClassID)
                                            : *(const ObjectID *)address;
        if (object && idmap_put(&found, key_of(object, name_of(field)), true))
            visit_as(visit, object, field, name_of(field));
    }
    visit_noted(visit, &found);
    idmap_free(&found);
}

void statics_clear(void)
{
    buffer_free(&fields);
    buffer_free(&noted);
}
