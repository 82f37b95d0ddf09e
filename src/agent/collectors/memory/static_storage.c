/*
 * The offsets are those of the runtime's vm folder. .NET 8 keeps statics by module, in a
 * DomainLocalModule and in each thread's ThreadLocalModule. Later versions keep them by type.
 */
#include "agent/collectors/memory/static_storage.h"

#include "agent/async/method_table.h"
#include "agent/core/modules.h"
#include "agent/core/sandbox.h"

enum { WORD = sizeof(uintptr_t), BY_TYPE_INFO_VERSION = 15 };

/* How far into a Module, a Thread or a method table we look for a member. */
enum { SEARCHED_WORDS = 256 };

static bool is_by_type(void)
{
    return clr_version >= BY_TYPE_INFO_VERSION;
}

static uintptr_t word_at(uintptr_t base, intptr_t offset)
{
    return base ? sandbox_read_word(base + (uintptr_t)offset) : 0;
}

/* `offset` is in bytes, from the start of an array of objects. */
static ObjectID element_at(ObjectID array, uint64_t offset)
{
    uint64_t length = (uint32_t)word_at(array, LENGTH_OFFSET);
    bool is_within = offset >= ELEMENTS_OFFSET && offset < ELEMENTS_OFFSET + length * WORD;
    return is_within ? word_at(array, (intptr_t)offset) : 0;
}

/* .NET 9 and later */

enum { AUXILIARY_DATA = 32, LOADER_MODULE = 8 };
enum { OWNER = -8, OBJECTS = -24, THREAD_INDEXES = -40 }; /* these lie before that data */
enum { THREAD_ARRAYS = 8, THREAD_OWNER = 24, FIRST_THREAD_INDEX = 2, INDEX_BITS = 24 };

static uintptr_t statics_of_type(ClassID type, intptr_t member)
{
    uintptr_t data = word_at(type, AUXILIARY_DATA);
    return word_at(data, OWNER) == type ? word_at(data, member) : 0;
}

static uintptr_t arrays_of_thread(ThreadID thread, size_t place)
{
    uintptr_t data = word_at(thread, (intptr_t)(place * WORD));
    return word_at(data, THREAD_OWNER) == thread ? word_at(data, THREAD_ARRAYS) : 0;
}

/* .NET 8 */

enum { MODULE_OF_TYPE = 24, FIELD_DESCRIPTION_SIZE = 16, ENTRY_SIZE = 16 };
enum { DOMAIN_ENTRIES = 8, DOMAIN_INDEX = 40 };
enum { THREAD_ENTRIES = 0, THREAD_OBJECTS = 16 };

/* It starts with the module's DomainAssembly, which points back to the module. */
static bool is_domain_module(uintptr_t candidate, ModuleID module)
{
    uintptr_t assembly[16];
    if (!sandbox_read(word_at(candidate, 0), assembly, sizeof(assembly)))
        return false;
    for (size_t i = 0; i < COUNT_OF(assembly); i++) {
        if (assembly[i] == module)
            return true;
    }
    return false;
}

static uintptr_t domain_module_of(ModuleID module)
{
    static size_t place;
    for (size_t i = 1; !place && i < SEARCHED_WORDS; i++) {
        uintptr_t candidate = word_at(module, (intptr_t)(i * WORD));
        /* The module's index follows, and is in both. */
        if (is_domain_module(candidate, module) &&
            word_at(candidate, DOMAIN_INDEX) == word_at(module, (intptr_t)((i + 1) * WORD)))
            place = i;
    }
    return place ? word_at(module, (intptr_t)(place * WORD)) : 0;
}

/* `table` is the address of a pointer to the entries, which their number follows. */
static uintptr_t objects_of_generic(const struct stored_field *field, uintptr_t table)
{
    enum { MOST_FIELDS = 1024 };
    uintptr_t words[SEARCHED_WORDS / 4];
    if (!table || !sandbox_read(field->type, words, sizeof(words)))
        return 0;
    /* After its virtual methods, the type has its static fields, and the number of its entry. */
    for (size_t i = 0; i + 1 < COUNT_OF(words); i++) {
        uintptr_t distance = field->description - words[i];
        if (distance / FIELD_DESCRIPTION_SIZE < MOST_FIELDS &&
            distance % FIELD_DESCRIPTION_SIZE == 0 && word_at(words[i], 0) == field->type &&
            words[i + 1] < word_at(table, WORD))
            return word_at(word_at(word_at(table, 0), (intptr_t)(words[i + 1] * ENTRY_SIZE)), 0);
    }
    return 0;
}

/*
 * The thread has a table of its modules, and then the table's size. We know the table by a module
 * that has an array of objects. The core library and the application are among the first.
 */
static bool has_modules_at(ThreadID thread, size_t place)
{
    enum { MOST_MODULES = 1 << 20, SEARCHED_MODULES = 16 };
    uintptr_t table = word_at(thread, (intptr_t)(place * WORD));
    uintptr_t size = word_at(thread, (intptr_t)((place + 1) * WORD));
    struct heap_reader reader = {.read_foreign = sandbox_read};
    for (size_t i = 0; size <= MOST_MODULES && i < size && i < SEARCHED_MODULES; i++) {
        uintptr_t module = word_at(table, (intptr_t)(i * WORD));
        ClassID type = method_table_of(&reader, word_at(word_at(module, THREAD_OBJECTS), 0));
        if (method_table_is_genuine(&reader, type) && method_table_is_array_of_words(&reader, type))
            return true;
    }
    return false;
}

ModuleID static_storage_module(ClassID type)
{
    return is_by_type() ? word_at(word_at(type, AUXILIARY_DATA), LOADER_MODULE)
                        : word_at(type, MODULE_OF_TYPE);
}

bool static_storage_is_needed(const struct stored_field *field)
{
    return field->is_generic || (field->is_of_thread && !is_by_type());
}

ObjectID static_storage_read(const struct stored_field *field)
{
    if (is_by_type()) {
        /* The lowest bit says that the static constructor has not finished. */
        return word_at(statics_of_type(field->type, OBJECTS) & ~(uintptr_t)1, field->offset);
    }
    uintptr_t module = domain_module_of(static_storage_module(field->type));
    return word_at(objects_of_generic(field, module ? module + DOMAIN_ENTRIES : 0), field->offset);
}

uintptr_t static_storage_of_thread(ThreadID thread)
{
    static size_t place;
    for (size_t i = 1; !place && i < SEARCHED_WORDS; i++) {
        if (is_by_type() ? arrays_of_thread(thread, i) != 0 : has_modules_at(thread, i))
            place = i;
    }
    if (!place)
        return 0;
    return is_by_type() ? arrays_of_thread(thread, place) : thread + place * WORD;
}

ObjectID static_storage_read_of_thread(const struct stored_field *field, uintptr_t storage)
{
    if (is_by_type()) {
        /* The highest byte is zero for a type that is never unloaded. */
        uint64_t index = statics_of_type(field->type, THREAD_INDEXES) >> 32;
        if (index < FIRST_THREAD_INDEX || index >> INDEX_BITS)
            return 0;
        return element_at(
            element_at(storage, ELEMENTS_OFFSET + (index - FIRST_THREAD_INDEX) * WORD),
            field->offset);
    }
    uintptr_t domain_module = domain_module_of(static_storage_module(field->type));
    uintptr_t index = word_at(domain_module, DOMAIN_INDEX);
    if (!domain_module || index >= word_at(storage, WORD))
        return 0;
    uintptr_t module = word_at(word_at(storage, 0), (intptr_t)(index * WORD));
    uintptr_t handle = field->is_generic ? objects_of_generic(field, module + THREAD_ENTRIES)
                                         : word_at(module, THREAD_OBJECTS);
    return element_at(word_at(handle, 0), ELEMENTS_OFFSET + (uint64_t)field->offset);
}
