#include "agent/probes/dynamic_methods.h"

#include "agent/core/callback_guard.h"
#include "agent/core/modules.h"
#include "agent/core/own_thread.h"
#include "agent/core/process.h"
#include "agent/core/sandbox.h"
#include "agent/probes/cached_read.h"
#include "shared/base/clock.h"
#include "shared/image/members.h"
#include "shared/platform/os_process.h"

#include <stdlib.h>

#define EMIT "System.Reflection.Emit"
#define WORD sizeof(uintptr_t)

enum { NEWEST_KNOWN_RUNTIME = 11, TIMEOUT_S = 2, MAX_TOKENS = 1 << 20, MAX_READINGS = 6 };

/* The fields that lead from a resolver to its list of tokens, and from a token to a method id. */
enum { RESOLVER, SCOPE, FIRST_STEP_TO_ID, FIRST_WITH_ID = FIRST_STEP_TO_ID + 2, STEPS = 7 };
static const struct {
    const char *namespace;
    const char *type;
    const char *field;
} step_names[STEPS] = {
    {EMIT, "DynamicResolver", "m_scope"},
    {EMIT, "DynamicScope", "m_tokens"},
    {EMIT, "GenericMethodInfo", "m_methodHandle"},
    {"System", "RuntimeMethodHandle", "m_value"},
    {"System.Reflection", "RuntimeMethodInfo", "m_handle"},
    {"System.Reflection", "RuntimeConstructorInfo", "m_handle"},
    {"System", "RuntimeMethodInfoStub", "m_value"},
};

/* These stay valid for the life of the process. */
static struct step {
    ClassID type;
    uint32_t offset;
} steps[STEPS];
static atomic_bool steps_are_known;

static bool resolve_step(const struct module *core, size_t index)
{
    enum { MAX_FIELDS = 32 };
    mdTypeDef type = metadata_find_type(
        &core->metadata, (struct metadata_type){span_of_string(step_names[index].namespace),
                                                span_of_string(step_names[index].type), 0});
    mdFieldDef field = metadata_find_field(&core->metadata, type, step_names[index].field);
    struct step *step = &steps[index];
    COR_FIELD_OFFSET places[MAX_FIELDS];
    uint32_t count = 0;
    uint32_t size;
    if (!field || FAILED(CLR(GetClassFromTokenAndTypeArgs, core->id, type, 0, NULL, &step->type)) ||
        FAILED(CLR(GetClassLayout, step->type, places, MAX_FIELDS, &count, &size)))
        return false;
    /* Only a struct has a field at offset zero, and that struct is boxed in the list. */
    for (uint32_t i = 0; i < count && i < MAX_FIELDS; i++) {
        if (places[i].field == field)
            step->offset = places[i].offset ? places[i].offset : WORD;
    }
    return step->offset;
}

static void resolve_steps_in_session(void)
{
    /* As in watch/layout_cache.c, the runtime answers this thread only after such a request. */
    CLR(RequestRevert, 1, &(ModuleID){0}, &(mdMethodDef){0}, &(HRESULT){0});
    const struct module *core = modules_core_library();
    bool sound = core;
    for (size_t i = 0; sound && i < STEPS; i++)
        sound = resolve_step(core, i);
    steps_are_known = sound;
}

static void resolve_steps(void *unused)
{
    (void)unused;
    IN_SESSION(resolve_steps_in_session());
}

static uintptr_t follow(uintptr_t object, size_t step)
{
    return cached_read_word(object) == steps[step].type
               ? cached_read_word(object + steps[step].offset)
               : 0;
}

static FunctionID id_behind(uintptr_t object)
{
    for (size_t step = FIRST_STEP_TO_ID; step < STEPS; step++) {
        uintptr_t next = follow(object, step);
        if (next && step >= FIRST_WITH_ID)
            return next;
        object = next ? next : object;
    }
    return 0;
}

/* After its virtual table, the native resolver has its method and then a handle to the object. */
static void read_callees(uintptr_t resolver, struct buffer *out)
{
    enum { FIRST_HANDLE = 2, LAST_HANDLE = 4, ITEMS = WORD, LENGTH = WORD, ELEMENTS = 2 * WORD };
    uintptr_t scope = 0;
    cached_read_forget();
    for (size_t i = FIRST_HANDLE; !scope && i <= LAST_HANDLE; i++)
        scope = follow(cached_read_word(cached_read_word(resolver + i * WORD)), RESOLVER);
    uintptr_t array = cached_read_word(follow(scope, SCOPE) + ITEMS);
    uint32_t count = (uint32_t)cached_read_word(array + LENGTH);
    for (size_t i = 0; i < count && count <= MAX_TOKENS; i++) {
        FunctionID callee = id_behind(cached_read_word(array + ELEMENTS + i * WORD));
        if (callee)
            buffer_add(out, &callee, sizeof(callee));
    }
}

/* A garbage collection may move the objects, so this needs two equal readings in a row. */
static bool read_callees_surely(uintptr_t resolver, struct buffer *out)
{
    bool is_sure = false;
    read_callees(resolver, out);
    for (int reading = 1; !is_sure && reading < MAX_READINGS; reading++) {
        struct buffer earlier = *out;
        *out = (struct buffer){0};
        read_callees(resolver, out);
        is_sure = span_equal(buffer_span(&earlier), buffer_span(out)) && !out->failed;
        buffer_free(&earlier);
    }
    return is_sure;
}

/* The code's header points to the method. The method and its resolver point to each other. */
static uintptr_t find_resolver(uintptr_t header)
{
    enum { HEADER_WORDS = 6, METHOD_WORDS = 8 };
    for (size_t i = 0; i < HEADER_WORDS; i++) {
        uintptr_t method = cached_read_word(header + i * WORD);
        for (size_t n = 1; method && n < METHOD_WORDS; n++) {
            uintptr_t resolver = cached_read_word(method + n * WORD);
            if (resolver && cached_read_word(resolver + WORD) == method)
                return resolver;
        }
    }
    return 0;
}

struct search {
    bool (*visit)(const struct dynamic_method *method, void *context);
    void *context;
};

static bool inspect(const struct search *search, uintptr_t start, uintptr_t header)
{
    uintptr_t resolver = find_resolver(header);
    if (!resolver)
        return true;
    if (!steps_are_known &&
        !(own_thread_run_temporary(resolve_steps, NULL, NULL, TIMEOUT_S) && steps_are_known))
        return false;
    struct buffer callees = {0};
    struct dynamic_method method = {start, header - start, now_ns(), {0}};
    bool sound = read_callees_surely(resolver, &callees);
    method.callees = buffer_span(&callees);
    sound = sound && (!callees.size || search->visit(&method, search->context));
    buffer_free(&callees);
    return sound;
}

/*
 * The word before any method's code points to its header. Only a dynamic method has its header
 * right after the code, so that the two can be freed together.
 */
static bool search_mapping(const struct search *search, uintptr_t start, uintptr_t end)
{
    enum { PIECE_WORDS = 8192 };
    uintptr_t words[PIECE_WORDS];
    bool sound = true;
    for (uintptr_t piece = start; sound && piece < end; piece += sizeof(words)) {
        size_t size = end - piece < sizeof(words) ? end - piece : sizeof(words);
        size_t count = sandbox_read(piece, words, size) ? size / WORD : 0;
        for (size_t i = 0; sound && i < count; i++) {
            uintptr_t code = piece + (i + 1) * WORD;
            if (words[i] > code && words[i] < end)
                sound = inspect(search, code, words[i]);
        }
    }
    return sound;
}

static bool search_if_compiled_code(struct mapping mapping, void *search)
{
    return !mapping.is_executable || !mapping.is_anonymous ||
           search_mapping(search, mapping.start, mapping.end);
}

bool dynamic_methods_each(bool (*visit)(const struct dynamic_method *method, void *context),
                          void *context)
{
    return process_runtime_major() <= NEWEST_KNOWN_RUNTIME &&
           os_process_each_mapping(search_if_compiled_code, &(struct search){visit, context});
}
