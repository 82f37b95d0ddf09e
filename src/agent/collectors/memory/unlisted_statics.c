#include "agent/collectors/memory/unlisted_statics.h"

#include "agent/async/method_table.h"
#include "agent/collectors/memory/static_storage.h"
#include "agent/core/sandbox.h"
#include "agent/core/threads.h"
#include "agent/naming/instance.h"
#include "agent/naming/names.h"
#include "shared/format/format.h"
#include "shared/image/members.h"
#include "shared/platform/os_process.h"
#include "shared/platform/pages.h"

#include "machine.h"

/* The runtime reserves one range for types, code and images. Its first module is near the start. */
#define RANGE_BEFORE (UINT64_C(64) << 20)
#define RANGE_AFTER (UINT64_C(1) << 30)

/* A FieldDesc is the address of its type, and then a word of these. */
enum {
    ROW_MASK = (1 << 17) - 1, /* on .NET 8, the next bits may hold a hash of the name */
    IS_STATIC = 1 << 24,
    IS_OF_THREAD = 1 << 25,
    HAS_RVA = 1 << 26,
    OFFSET_SHIFT = 32,
    OFFSET_MASK = (1 << 27) - 1,
    ELEMENT_SHIFT = 59,
    LARGEST_OFFSET = 1 << 20,
};

/* The first flags of a method table. The last says that .NET 8 stores its statics apart. */
enum { GENERICS_MASK = 0x30, IS_INSTANTIATION = 0x10, HAS_OWN_STORAGE = 0x6 };

static struct buffer fields;

struct search {
    uintptr_t start;
    uintptr_t end;
    struct idmap lasting_modules;
};

static void note_module(struct module *module, void *context)
{
    struct search *search = context;
    if (!module->collectible)
        idmap_put(&search->lasting_modules, module->id, true);
}

static void examine(const struct search *search, uintptr_t address, ClassID type, uint64_t bits)
{
    struct stored_field field = {.description = address,
                                 .type = type,
                                 .row = bits & ROW_MASK,
                                 .offset = bits >> OFFSET_SHIFT & OFFSET_MASK,
                                 .is_of_thread = bits & IS_OF_THREAD};
    if (type < search->start || type >= search->end || field.offset % sizeof(ObjectID) ||
        field.offset >= LARGEST_OFFSET)
        return;
    uintptr_t flags = sandbox_read_word(type);
    field.is_generic = (flags & GENERICS_MASK) == IS_INSTANTIATION;
    if ((field.is_generic || !(flags & (GENERICS_MASK | HAS_OWN_STORAGE))) &&
        static_storage_is_needed(&field) &&
        idmap_get(&search->lasting_modules, static_storage_module(type)))
        buffer_add(&fields, &field, sizeof(field));
}

static void search_page(const struct search *search, uintptr_t page)
{
    /* A description may end on the next page. */
    uint64_t words[SMALLEST_PAGE_SIZE / sizeof(uint64_t) + 1] = {0};
    if (!sandbox_read(page, words, sizeof(words)) && !sandbox_read(page, words, SMALLEST_PAGE_SIZE))
        return;
    for (size_t i = 0; i + 1 < COUNT_OF(words); i++) {
        uint64_t bits = words[i + 1];
        if ((bits & (IS_STATIC | HAS_RVA)) == IS_STATIC &&
            (bits >> ELEMENT_SHIFT == ELEMENT_TYPE_CLASS ||
             bits >> ELEMENT_SHIFT == ELEMENT_TYPE_VALUETYPE))
            examine(search, page + i * sizeof(uint64_t), words[i], bits);
    }
}

static bool search_mapping(struct mapping mapping, void *context)
{
    const struct search *search = context;
    if (!mapping.is_writable || !mapping.is_anonymous || mapping.start < search->start)
        return true;
    for (uintptr_t page = mapping.start; page < mapping.end && page < search->end;
         page += SMALLEST_PAGE_SIZE) {
        /* Reading a page that nobody has used would make the process larger. */
        uint8_t is_resident;
        sandbox_find_resident(page & -page_size(), 1, &is_resident);
        if (is_resident & 1)
            search_page(search, page);
    }
    return mapping.end < search->end;
}

void unlisted_statics_list(void)
{
    const struct module *core = modules_core_library();
    if (!core)
        return;
    struct search search = {core->id - RANGE_BEFORE, core->id + RANGE_AFTER, {0}};
    modules_each(note_module, &search);
    os_process_each_mapping(search_mapping, &search);
    idmap_free(&search.lasting_modules);
}

/*
 * The search can find a type that is still being loaded, or no type at all, and the runtime would
 * crash if we asked about either. So we ask only once the field has turned out to hold an object.
 */
static void visit_field(statics_visitor *visit, const struct stored_field *field, ObjectID object)
{
    struct heap_reader reader = {.read_foreign = sandbox_read};
    struct instance owner;
    if (!object || !method_table_is_genuine(&reader, field->type) ||
        !instance_of_type(field->type, &owner))
        return;
    const struct metadata *metadata = &owner.module->metadata;
    struct token_range all = metadata_fields(metadata, owner.token);
    mdFieldDef token = TABLE_FIELD << 24 | field->row;
    if (token < all.first || token >= all.end)
        return;
    struct buffer name = {0};
    name_type(field->type, &name);
    buffer_add_byte(&name, HEAP_FIELD_SEPARATOR);
    buffer_add_span(&name, metadata_field_name(metadata, token));
    visit(object, buffer_span(&name), field->is_of_thread);
    buffer_free(&name);
}

static size_t field_count(void)
{
    return fields.size / sizeof(struct stored_field);
}

static void visit_thread(ThreadID thread, void *context)
{
    statics_visitor **visit = context;
    const struct stored_field *all = (const void *)fields.data;
    uintptr_t storage = static_storage_of_thread(thread);
    for (size_t i = 0; storage && i < field_count(); i++) {
        if (all[i].is_of_thread)
            visit_field(*visit, &all[i], static_storage_read_of_thread(&all[i], storage));
    }
}

void unlisted_statics_each(statics_visitor *visit)
{
    const struct stored_field *all = (const void *)fields.data;
    for (size_t i = 0; i < field_count(); i++) {
        if (!all[i].is_of_thread)
            visit_field(visit, &all[i], static_storage_read(&all[i]));
    }
    threads_each_managed(visit_thread, (void *)&visit);
}

void unlisted_statics_clear(void)
{
    buffer_free(&fields);
}
