/*
 * A quick test that rules out most methods before we build their names.
 *
 * Building every name in a service would take a sixth of a second, and far longer in a large F#
 * assembly. However a compiler mangles a name, the metadata still contains the word that starts
 * each part, so we search for those words first. Only F# and Visual Basic drop some of the words,
 * and they never drop the last.
 */
#include "shared/naming/method_pattern.h"

#include "shared/base/idmap.h"
#include "shared/image/generated.h"
#include "shared/image/members.h"
#include "shared/naming/keywords.h"
#include "shared/naming/origin.h"

#include <ctype.h>

enum { MAX_NESTING = 64 };

static bool has_word(struct span name, struct span word)
{
    return name.size >= word.size && memmem(name.data, name.size, word.data, word.size);
}

static bool is_type_named_with(const struct metadata *metadata, uint32_t token, struct span word)
{
    for (int depth = 0; token && depth < MAX_NESTING; depth++) {
        struct metadata_type type = metadata_type(metadata, token);
        if (has_word(type.name, word) || has_word(type.namespace, word))
            return true;
        token = type.enclosing;
    }
    return token;
}

static bool is_named_with(const struct metadata *metadata, uint32_t method, struct span word)
{
    return has_word(metadata_method_name(metadata, method), word) ||
           is_type_named_with(metadata, metadata_method_owner(metadata, method), word);
}

/*
 * Returns the text that metadata must contain for the part to match: its word up to any wildcard.
 * It is empty for words that metadata spells differently, such as operators and `{lambda}`.
 */
static struct span needed_word(const struct name_part *part)
{
    const uint8_t *star = memchr(part->word.data, '*', part->word.size);
    struct span word = {part->word.data, star ? (size_t)(star - part->word.data) : part->word.size};
    bool is_ours = part->is_operator || span_starts_with(word, "{") || span_is(word, "New") ||
                   span_is(word, "new");
    return is_ours ? (struct span){0} : word;
}

static bool is_missing(const struct metadata *metadata, uint32_t method,
                       const struct name_part *part)
{
    struct span word = needed_word(part);
    return word.size && !is_named_with(metadata, method, word) &&
           (!part->next || !is_named_with(metadata, method, keyword_expand(word)));
}

static bool ends_a_word(struct span text, struct span word, bool is_whole)
{
    for (const uint8_t *at;
         text.size && (at = memmem(text.data, text.size, word.data, word.size));) {
        text = span_from(text, (size_t)(at - text.data) + word.size);
        if (!is_whole || !text.size || !islower(text.data[0]))
            return true;
    }
    return false;
}

static bool has_method_with(const struct metadata *metadata, uint32_t type, struct span word)
{
    struct token_range methods = metadata_methods(metadata, type);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        if (has_word(metadata_method_name(metadata, method), word))
            return true;
    }
    return false;
}

static bool is_inside(const struct metadata *metadata, uint32_t home, struct span word)
{
    bool found = has_method_with(metadata, home, word);
    for (uint32_t row = 1; !found && row <= metadata->tables[TABLE_NESTED_CLASS].count; row++) {
        if (metadata_cell(metadata, TABLE_NESTED_CLASS, row, 1) != token_row(home))
            continue;
        uint32_t nested = metadata_cell(metadata, TABLE_NESTED_CLASS, row, 0);
        found = has_word(metadata_string(metadata, TABLE_TYPE_DEF, nested, 1), word) ||
                has_method_with(metadata, nested, word);
    }
    return found;
}

/* Returns the class or module in which generated code was written, or zero if it could be any. */
static uint32_t home_of(const struct metadata *metadata, uint32_t method)
{
    uint32_t home = metadata_method_owner(metadata, method);
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        struct metadata_type type = metadata_type(metadata, home);
        if (!generated_fsharp_stem(type.name).size && !generated_is_basic_closure(type.name) &&
            !generated_basic_machine_stem(type.name).size)
            return span_starts_with(type.namespace, "<StartupCode$") ? 0 : home;
        home = type.enclosing;
    }
    return 0;
}

/*
 * Whether each word of the pattern occurs in the type `home`, or in the assembly if `home` is zero.
 * Callers go through the methods in order, so we cache the last answer for each of the two cases,
 * in the low bit of its key.
 */
static bool may_be_in(const struct method_pattern *pattern, const struct metadata *metadata,
                      uint32_t home)
{
    struct cursor guid = cursor_over(metadata->guids);
    uint64_t assembly = cursor_u64(&guid);
    uint64_t key = hash_u64(assembly + home) << 1;
    uint64_t known = pattern->last_scopes[home != 0];
    if (assembly && known >> 1 == key >> 1)
        return known & 1;
    bool has_all = true;
    for (const struct name_part *part = pattern->parsed.first; part && has_all; part = part->next) {
        struct span word = needed_word(part);
        has_all =
            !word.size ||
            (home ? is_type_named_with(metadata, home, word) || is_inside(metadata, home, word)
                  : ends_a_word(metadata->strings, word, word.size == part->word.size));
    }
    pattern->last_scopes[home != 0] = key | has_all;
    return has_all;
}

bool method_pattern_may_match(const struct method_pattern *pattern, const struct metadata *metadata,
                              uint32_t method)
{
    const struct name_part *part = pattern->parsed.first;
    while (part && !is_missing(metadata, method, part))
        part = part->next;
    return !part || (part->next && may_be_in(pattern, metadata, 0) &&
                     origin_is_elsewhere(metadata, method) &&
                     !is_missing(metadata, method, name_last_part(part)) &&
                     may_be_in(pattern, metadata, home_of(metadata, method)));
}
