#include "agent/collectors/memory/statics.h"

#include "agent/collectors/memory/unlisted_statics.h"
#include "agent/collectors/watch/type_finder.h"
#include "agent/core/threads.h"
#include "agent/naming/names.h"
#include "shared/format/format.h"
#include "shared/image/members.h"

enum { FIELD_STATIC = 0x10, FIELD_LITERAL = 0x40, FIELD_HAS_RVA = 0x100 };
enum { FIRST_DECLARED_TYPE = 2 };

/* .NET 8 crashes if it is asked about a thread that is just setting up its statics. */
enum { THREAD_STATICS_INFO_VERSION = 15 };

/* Only of modules that are never unloaded. A collectible one's statics are no roots. */
struct static_field {
    const struct module *module;
    mdTypeDef owner;
    ClassID type; /* of the same module; zero if none was found */
    mdFieldDef token;
    bool is_boxed;
    bool is_found;
    bool is_of_thread;
};

static struct buffer fields;
static struct buffer noted; /* an object, and then a name with its NUL */
static AppDomainID domain;

static struct static_field *next_field(struct static_field *previous)
{
    struct static_field *next = previous ? previous + 1 : (void *)fields.data;
    return next && (uint8_t *)next < fields.data + fields.size ? next : NULL;
}

/* The API needs a field's class only to find its module, so any that is loaded there will do. */
static ClassID find_stand_in(const struct module *module)
{
    ClassID type = 0;
    for (uint32_t row = FIRST_DECLARED_TYPE;
         !type && row <= module->metadata.tables[TABLE_TYPE_DEF].count; row++)
        type = class_if_loaded(module, TABLE_TYPE_DEF << 24 | row);
    return type;
}

static void list_type(const struct module *module, mdTypeDef owner)
{
    const struct metadata *metadata = &module->metadata;
    struct token_range all = metadata_fields(metadata, owner);
    struct token_range methods = metadata_methods(metadata, owner);
    bool has_methods = methods.first < methods.end;
    ClassID type = 0;
    for (mdFieldDef token = all.first; token < all.end; token++) {
        if ((metadata_cell(metadata, TABLE_FIELD, token_row(token), 0) &
             (FIELD_STATIC | FIELD_LITERAL | FIELD_HAS_RVA)) != FIELD_STATIC)
            continue;
        CorElementType element =
            type_element(signature_peek_type(span_from(metadata_signature(metadata, token), 1)));
        if (element != ELEMENT_TYPE_OBJECT && element != ELEMENT_TYPE_VALUETYPE)
            continue;
        if (metadata_generic_parameter(metadata, owner, 0).size)
            return;
        if (!type)
            type = has_methods ? class_if_loaded(module, owner) : find_stand_in(module);
        if (!type && has_methods)
            return;
        struct static_field field = {.module = module,
                                     .owner = owner,
                                     .type = type,
                                     .token = token,
                                     .is_boxed = element == ELEMENT_TYPE_VALUETYPE};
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
    unlisted_statics_list();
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
    visit(object, buffer_span(&text), field && field->is_of_thread);
    buffer_free(&text);
}

/* The API gives no address in a type that was not found, or whose static constructor is running. */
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

struct search {
    statics_visitor *visit;
    struct static_field *field;
    struct idmap found;
};

static void take_address(struct search *search, const void *address)
{
    struct static_field *field = search->field;
    ObjectID object =
        field->is_boxed ? (ObjectID)address - sizeof(ClassID) : *(const ObjectID *)address;
    field->is_found = true;
    if (object && idmap_put(&search->found, key_of(object, name_of(field)), true))
        visit_as(search->visit, object, field, name_of(field));
}

static void search_thread(ThreadID thread, void *context)
{
    struct search *search = context;
    void *address = NULL;
    if (SUCCEEDED(CLR(GetThreadStaticAddress2, search->field->type, search->field->token, domain,
                      thread, &address)) &&
        address)
        take_address(search, address);
}

void statics_each(statics_visitor *visit)
{
    struct search search = {.visit = visit};
    for (struct static_field *field = NULL; (search.field = field = next_field(field));) {
        COR_PRF_STATIC_TYPE kind = 0;
        void *address = NULL;
        if (!field->type || FAILED(CLR(GetStaticFieldInfo, field->type, field->token, &kind)))
            continue;
        if (kind & COR_PRF_FIELD_THREAD_STATIC) {
            field->is_found = field->is_of_thread = true;
            if (clr_version >= THREAD_STATICS_INFO_VERSION)
                threads_each_managed(search_thread, &search);
        } else if (SUCCEEDED(CLR(GetAppDomainStaticAddress, field->type, field->token, domain,
                                 &address)) &&
                   address) {
            take_address(&search, address);
        }
    }
    visit_noted(visit, &search.found);
    idmap_free(&search.found);
    unlisted_statics_each(visit);
}

void statics_clear(void)
{
    buffer_free(&fields);
    buffer_free(&noted);
    unlisted_statics_clear();
}
