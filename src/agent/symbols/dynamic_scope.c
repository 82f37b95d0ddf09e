#include "agent/symbols/dynamic_scope.h"

#include "agent/async/method_table.h"
#include "agent/core/process.h"
#include "agent/naming/instance.h"
#include "shared/image/members.h"

#define EMIT "System.Reflection.Emit"
#define WORD sizeof(uintptr_t)

enum { NEWEST_KNOWN_RUNTIME = 11 };

/* The fields that lead from a resolver to its list of tokens, and from a token to a method id. */
enum { RESOLVER, SCOPE, FIRST_STEP_TO_ID, FIRST_WITH_ID = FIRST_STEP_TO_ID + 2 };
static const struct {
    const char *namespace;
    const char *type;
    const char *field;
} step_names[DYNAMIC_SCOPE_STEPS] = {
    {EMIT, "DynamicResolver", "m_scope"},
    {EMIT, "DynamicScope", "m_tokens"},
    {EMIT, "GenericMethodInfo", "m_methodHandle"},
    {"System", "RuntimeMethodHandle", "m_value"},
    {"System.Reflection", "RuntimeMethodInfo", "m_handle"},
    {"System.Reflection", "RuntimeConstructorInfo", "m_handle"},
    {"System", "RuntimeMethodInfoStub", "m_value"},
};

static bool find_step(const struct module *core, size_t index, struct dynamic_scope_step *step)
{
    enum { MAX_FIELDS = 32 };
    mdTypeDef type = metadata_find_type(
        &core->metadata, (struct metadata_type){span_of_string(step_names[index].namespace),
                                                span_of_string(step_names[index].type), 0});
    mdFieldDef field = metadata_find_field(&core->metadata, type, step_names[index].field);
    *step = (struct dynamic_scope_step){.type = field ? class_if_loaded(core, type) : 0};
    if (!step->type)
        return field;
    COR_FIELD_OFFSET places[MAX_FIELDS];
    uint32_t count = 0;
    uint32_t size;
    if (FAILED(CLR(GetClassLayout, step->type, places, MAX_FIELDS, &count, &size)))
        return false;
    /* Only a struct has a field at offset zero, and that struct is boxed in the list. */
    for (uint32_t i = 0; i < count && i < MAX_FIELDS; i++) {
        if (places[i].field == field)
            step->offset = places[i].offset ? places[i].offset : WORD;
    }
    return step->offset;
}

bool dynamic_scope_prepare(struct dynamic_scope_reader *reader)
{
    const struct module *core = modules_core_library();
    bool sound = core && process_runtime_major() <= NEWEST_KNOWN_RUNTIME;
    for (size_t i = 0; sound && i < DYNAMIC_SCOPE_STEPS; i++)
        sound = find_step(core, i, &reader->steps[i]);
    return sound;
}

/* The method and its resolver point to each other. */
uintptr_t dynamic_scope_resolver(const struct dynamic_scope_reader *reader, uintptr_t method)
{
    enum { METHOD_WORDS = 8 };
    for (size_t i = 1; method && i < METHOD_WORDS; i++) {
        uintptr_t resolver = reader->read_word(method + i * WORD);
        if (resolver && reader->read_word(resolver + WORD) == method)
            return resolver;
    }
    return 0;
}

static uintptr_t follow(const struct dynamic_scope_reader *reader, ObjectID object, size_t index)
{
    struct dynamic_scope_step step = reader->steps[index];
    return object && step.type && reader->read_word(object) == step.type
               ? reader->read_word(object + step.offset)
               : 0;
}

/* After its virtual table, the native resolver has its method and then a handle to the object. */
struct dynamic_tokens dynamic_scope_tokens(const struct dynamic_scope_reader *reader,
                                           uintptr_t resolver)
{
    enum { FIRST_HANDLE = 2, LAST_HANDLE = 4, ITEMS_OFFSET = WORD };
    ObjectID scope = 0;
    for (size_t i = FIRST_HANDLE; !scope && i <= LAST_HANDLE; i++)
        scope = follow(reader, reader->read_word(reader->read_word(resolver + i * WORD)), RESOLVER);
    ObjectID list = follow(reader, scope, SCOPE);
    ObjectID array = list ? reader->read_word(list + ITEMS_OFFSET) : 0;
    return (struct dynamic_tokens){array,
                                   array ? (uint32_t)reader->read_word(array + LENGTH_OFFSET) : 0};
}

FunctionID dynamic_scope_method(const struct dynamic_scope_reader *reader,
                                struct dynamic_tokens tokens, uint32_t index)
{
    ObjectID object = reader->read_word(tokens.array + ELEMENTS_OFFSET + index * WORD);
    for (size_t step = FIRST_STEP_TO_ID; step < DYNAMIC_SCOPE_STEPS; step++) {
        uintptr_t next = follow(reader, object, step);
        if (next && step >= FIRST_WITH_ID)
            return next;
        object = next ? next : object;
    }
    return 0;
}
