#include "agent/probes/dynamic_methods.h"

#include "agent/core/sandbox.h"
#include "agent/probes/cached_read.h"
#include "agent/symbols/dynamic_scope.h"
#include "shared/base/clock.h"
#include "shared/platform/os_process.h"

#define WORD sizeof(uintptr_t)

enum { MAX_TOKENS = 1 << 20, MAX_READINGS = 6 };

struct search {
    struct dynamic_scope_reader reader;
    bool (*visit)(const struct dynamic_method *method, void *context);
    void *context;
};

static void read_callees(const struct search *search, uintptr_t resolver, struct buffer *out)
{
    cached_read_forget();
    struct dynamic_tokens tokens = dynamic_scope_tokens(&search->reader, resolver);
    for (uint32_t i = 0; i < tokens.count && tokens.count <= MAX_TOKENS; i++) {
        FunctionID callee = dynamic_scope_method(&search->reader, tokens, i);
        if (callee)
            buffer_add(out, &callee, sizeof(callee));
    }
}

/* A garbage collection may move the objects, so this needs two equal readings in a row. */
static bool read_callees_surely(const struct search *search, uintptr_t resolver, struct buffer *out)
{
    bool is_sure = false;
    read_callees(search, resolver, out);
    for (int reading = 1; !is_sure && reading < MAX_READINGS; reading++) {
        struct buffer earlier = *out;
        *out = (struct buffer){0};
        read_callees(search, resolver, out);
        is_sure = span_equal(buffer_span(&earlier), buffer_span(out)) && !out->failed;
        buffer_free(&earlier);
    }
    return is_sure;
}

/* The code's header points to the method. */
static uintptr_t find_resolver(const struct search *search, uintptr_t header)
{
    enum { HEADER_WORDS = 6 };
    uintptr_t resolver = 0;
    for (size_t i = 0; !resolver && i < HEADER_WORDS; i++)
        resolver = dynamic_scope_resolver(&search->reader, cached_read_word(header + i * WORD));
    return resolver;
}

static bool inspect(const struct search *search, uintptr_t start, uintptr_t header)
{
    uintptr_t resolver = find_resolver(search, header);
    if (!resolver)
        return true;
    struct buffer callees = {0};
    struct dynamic_method method = {start, header - start, now_ns(), {0}};
    bool sound = read_callees_surely(search, resolver, &callees);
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
    struct search search = {{.read_word = cached_read_word}, visit, context};
    return dynamic_scope_prepare(&search.reader) &&
           os_process_each_mapping(search_if_compiled_code, &search);
}
