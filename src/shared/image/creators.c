/*
 * We scan the IL byte by byte instead of decoding it. That is good enough, since other bytes are
 * very unlikely to form the right opcode followed by the token of a member of the very type that we
 * want.
 */
#include "shared/image/creators.h"

#include "shared/image/generated.h"
#include "shared/image/il.h"
#include "shared/image/signature.h"

enum { MAX_DEPTH = 2 };

struct search {
    const struct metadata *metadata;
    bool (*test)(const struct search *s, uint32_t method);
    uint32_t wanted;
    struct token_range methods; /* this and the next two describe a wanted type */
    struct token_range fields;
    bool is_generic;
    const uint32_t *skipped;
    struct span stem; /* if not empty, we search only the methods of this name */
};

/* Advances to the next instruction with one of these opcodes, and returns its token, or zero. */
static uint32_t take_operand(struct cursor *code, const uint8_t opcodes[3])
{
    for (size_t i = 0; i + 5 <= code->left; i++) {
        uint8_t byte = code->at[i];
        if ((byte == opcodes[0] || byte == opcodes[1] || byte == opcodes[2]) && code->at[i + 4]) {
            cursor_skip(code, i + 1);
            struct cursor operand = *code;
            return cursor_u32(&operand);
        }
    }
    return 0;
}

/*
 * Besides newobj: IL initialises a struct in place (ldflda), and keeps a closure that captures
 * nothing in a static field (ldsfld).
 */
static const uint8_t creating[3] = {IL_NEWOBJ, IL_LDFLDA, IL_LDSFLD};

static bool is_in(struct token_range range, uint32_t token)
{
    return token >= range.first && token < range.end;
}

static bool creates(const struct search *s, uint32_t method)
{
    struct cursor code = cursor_over(metadata_method_code(s->metadata, method));
    for (uint32_t member; (member = take_operand(&code, creating));) {
        if (is_in(s->methods, member) || is_in(s->fields, member) ||
            (s->is_generic && member >> 24 == TABLE_MEMBER_REF &&
             metadata_member_owner(s->metadata, member) == s->wanted))
            return !is_in(s->methods, method);
    }
    return false;
}

static bool refers_to(const struct search *s, uint32_t method)
{
    const struct metadata *metadata = s->metadata;
    uint32_t wanted = s->wanted;
    static const uint8_t referring[3] = {IL_LDFTN & UINT8_MAX, IL_CALL, IL_CALL};
    struct cursor code = cursor_over(metadata_method_code(metadata, method));
    for (uint32_t member; method != wanted && (member = take_operand(&code, referring));) {
        member = metadata_uninstantiated(metadata, member);
        if (member == wanted ||
            (member >> 24 == TABLE_MEMBER_REF &&
             span_equal(metadata_member_name(metadata, member),
                        metadata_method_name(metadata, wanted)) &&
             metadata_member_owner(metadata, member) == metadata_method_owner(metadata, wanted)))
            return true;
    }
    return false;
}

static bool is_skipped(const struct search *s, uint32_t method)
{
    const uint32_t *skipped = s->skipped;
    while (skipped && *skipped && *skipped != method)
        skipped++;
    return skipped && *skipped;
}

/* This runs for every method of a large assembly, so it avoids measuring the name first. */
static bool is_named(const struct metadata *metadata, uint32_t method, struct span stem)
{
    uint32_t start = metadata_cell(metadata, TABLE_METHOD_DEF, token_row(method), 3);
    struct span name = span_slice(metadata->strings, start, stem.size + 1);
    return name.size && !name.data[stem.size] &&
           generated_stem_names(stem, span_slice(name, 0, stem.size));
}

static uint32_t search_range(const struct search *s, struct token_range methods)
{
    for (uint32_t method = methods.first; method < methods.end; method++) {
        if ((!s->stem.size || is_named(s->metadata, method, s->stem)) && s->test(s, method) &&
            !is_skipped(s, method))
            return method;
    }
    return 0;
}

/* Searches a type's own methods, and then those of its nested types. */
static uint32_t search_type(const struct search *s, uint32_t type, unsigned depth)
{
    const struct metadata *metadata = s->metadata;
    uint32_t found = search_range(s, metadata_methods(metadata, type));
    uint32_t rows = depth < MAX_DEPTH ? metadata->tables[TABLE_NESTED_CLASS].count : 0;
    for (uint32_t row = 1; !found && row <= rows; row++) {
        if (metadata_cell(metadata, TABLE_NESTED_CLASS, row, 1) != token_row(type))
            continue;
        uint32_t nested = metadata_cell(metadata, TABLE_NESTED_CLASS, row, 0);
        /* Only Visual Basic nests a state machine inside a closure, so only there do we recurse. */
        found = generated_is_basic_closure(metadata_string(metadata, TABLE_TYPE_DEF, nested, 1))
                    ? search_type(s, nested, depth + 1)
                    : search_range(s, metadata_methods(metadata, nested));
    }
    return found;
}

/*
 * F# puts a generated type into the module that holds the code, beside that module's classes. If
 * the code's class is in no module, `home` is a type that represents the source file, and we may
 * have to search the whole assembly.
 */
static uint32_t search_around(struct search s, uint32_t home, struct span stem)
{
    const struct metadata *metadata = s.metadata;
    struct token_range all = {TABLE_METHOD_DEF << 24 | 1,
                              (TABLE_METHOD_DEF << 24 | 1) +
                                  metadata->tables[TABLE_METHOD_DEF].count};
    bool is_file = span_starts_with(metadata_type(metadata, home).namespace, "<StartupCode$");
    struct search by_name = s;
    by_name.stem = stem;
    uint32_t found = stem.size && !is_file ? search_type(&by_name, home, 0) : 0;
    found = found ? found : search_type(&s, home, 0);
    if (!found && is_file && stem.size)
        found = search_range(&by_name, all);
    return found || !is_file ? found : search_range(&s, all);
}

uint32_t creator_of_type(const struct metadata *metadata, uint32_t type, const uint32_t *skipped)
{
    struct metadata_type made = metadata_type(metadata, type);
    struct search s = {.metadata = metadata,
                       .test = creates,
                       .wanted = type,
                       .skipped = skipped,
                       .methods = metadata_methods(metadata, type),
                       .fields = metadata_fields(metadata, type),
                       .is_generic = metadata_generic_count(metadata, type)};
    /* If an F# closure has captured `this`, the class of `this` most likely created it. */
    struct span self = metadata_signature(metadata, metadata_find_field(metadata, type, "this"));
    uint32_t class = signature_peek_type(span_from(self, 1)).token;
    uint32_t found =
        class >> 24 == TABLE_TYPE_DEF ? search_range(&s, metadata_methods(metadata, class)) : 0;
    return found || !made.enclosing
               ? found
               : search_around(s, made.enclosing, generated_fsharp_stem(made.name));
}

uint32_t creator_of_method(const struct metadata *metadata, uint32_t method,
                           const uint32_t *skipped)
{
    uint32_t home = metadata_method_owner(metadata, method);
    struct metadata_type type = metadata_type(metadata, home);
    struct search s = {
        .metadata = metadata, .test = refers_to, .wanted = method, .skipped = skipped};
    return search_around(s, generated_is_basic_closure(type.name) ? type.enclosing : home,
                         (struct span){0});
}

uint32_t creation_of(const struct metadata *metadata, uint32_t method,
                     bool (*is_wanted)(const struct metadata *metadata, uint32_t type))
{
    uint32_t own = metadata_method_owner(metadata, method);
    uint32_t found = 0;
    struct cursor code = cursor_over(metadata_method_code(metadata, method));
    for (uint32_t member; (member = take_operand(&code, creating));) {
        uint32_t type = metadata_member_owner(metadata, member);
        if (!type || type == own || type == found || !is_wanted(metadata, type))
            continue;
        if (found)
            return 0;
        found = type;
    }
    return found;
}
