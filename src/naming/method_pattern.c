#include "naming/method_pattern.h"

#include "base/pattern.h"
#include "image/members.h"
#include "image/signature.h"
#include "naming/declared.h"
#include "naming/spelling.h"

enum { MAX_NESTING = 64 };

bool method_pattern_parse(struct method_pattern *pattern, const char *text)
{
    buffer_add(&pattern->name, text, strcspn(text, "("));
    signature_normalise(text + strcspn(text, "("), &pattern->parameters);
    return !pattern->name.failed && !pattern->parameters.failed;
}

void method_pattern_free(struct method_pattern *pattern)
{
    buffer_free(&pattern->name);
    buffer_free(&pattern->parameters);
}

/* C# has no name for Cart..ctor but Cart.Cart, and none for get_Total but Total. */
static bool name_matches(const char *pattern, const char *name)
{
    const char *dot = strrchr(name, '.');
    bool is_accessor = dot && (strncmp(dot, ".get_", 5) == 0 || strncmp(dot, ".set_", 5) == 0);
    bool matches = pattern_matches(pattern, name);
    if (matches || !dot || (!is_accessor && strcmp(dot, ".ctor") != 0))
        return matches;
    struct buffer alias = {0};
    buffer_add(&alias, name, (size_t)(dot - name) + is_accessor);
    const char *type = name;
    for (const char *at = name; at < dot - 1; at++)
        type = *at == '.' ? at + 1 : type;
    buffer_add(&alias, is_accessor ? dot + 5 : type,
               is_accessor ? strlen(dot + 5) : strcspn(type, "<."));
    matches = pattern_matches(pattern, buffer_text(&alias));
    buffer_free(&alias);
    return matches;
}

bool method_pattern_matches(const struct method_pattern *pattern, const struct metadata *metadata,
                            uint32_t method, const char *name)
{
    if (!name_matches(buffer_text(&pattern->name), name))
        return false;
    if (pattern->parameters.size == 0)
        return true;
    struct method_signature signature;
    struct buffer spelled = {0};
    if (signature_read(metadata_signature(metadata, method), &signature))
        signature_spell_parameters(metadata, &signature, &spelled);
    bool matches = wildcard_matches(buffer_text(&pattern->parameters), buffer_text(&spelled));
    buffer_free(&spelled);
    return matches;
}

static bool has_word(struct span name, struct span word)
{
    return name.size >= word.size && memmem(name.data, name.size, word.data, word.size);
}

static bool is_named_with(const struct metadata *metadata, uint32_t method, struct span word)
{
    if (has_word(metadata_method_name(metadata, method), word))
        return true;
    uint32_t token = metadata_method_owner(metadata, method);
    for (int depth = 0; token && depth < MAX_NESTING; depth++) {
        struct metadata_type type = metadata_type(metadata, token);
        if (has_word(type.name, word) || has_word(type.namespace, word))
            return true;
        token = type.enclosing;
    }
    return token;
}

/*
 * Spelling every name in a service would take a sixth of a second. Whatever the compiler has made
 * of a name, the word that starts each part of it is still there, so those are looked for first.
 */
bool method_pattern_may_match(const struct method_pattern *pattern, const struct metadata *metadata,
                              uint32_t method)
{
    for (const char *part = buffer_text(&pattern->name); part;
         part = strchr(part, '.'), part += part != NULL) {
        struct span word = {(const uint8_t *)part, strcspn(part, ".*<>,{")};
        if (word.size && !is_named_with(metadata, method, word))
            return false;
    }
    return true;
}

static void add_overload(const struct metadata *metadata, uint32_t method, struct buffer *out)
{
    struct method_signature signature;
    if (out->size < 400 && signature_read(metadata_signature(metadata, method), &signature)) {
        buffer_add_text(out, out->size ? " or " : " Its parameters are ");
        signature_spell_parameters(metadata, &signature, out);
    }
}

void method_misses_search(struct method_misses *misses, const struct metadata *metadata)
{
    const char *wanted = misses->near.wanted = buffer_text(&misses->pattern->name);
    const char *dot = strrchr(wanted, '.');
    struct buffer any_of_type = {0};
    struct buffer name = {0};
    if (dot && !strchr(wanted, '*'))
        buffer_add_format(&any_of_type, "%.*s.*", (int)(dot - wanted), wanted);
    for (uint32_t row = 1; row <= metadata->tables[TABLE_METHOD_DEF].count && !misses->has_matched;
         row++) {
        uint32_t method = TABLE_METHOD_DEF << 24 | row;
        buffer_truncate(&name, 0);
        declared_method(metadata, method, &name);
        misses->is_mistaken |=
            any_of_type.size && pattern_matches(buffer_text(&any_of_type), buffer_text(&name));
        if (!name_matches(wanted, buffer_text(&name)))
            near_names_offer(&misses->near, buffer_text(&name));
        else if (method_pattern_matches(misses->pattern, metadata, method, buffer_text(&name)))
            misses->has_matched = true;
        else if (!spelling_is_state_machine(
                     metadata_type(metadata, metadata_method_owner(metadata, method)).name))
            add_overload(metadata, method, &misses->overloads);
    }
    misses->is_mistaken |= misses->overloads.size > 0;
    buffer_free(&name);
    buffer_free(&any_of_type);
}

void method_misses_advise(struct method_misses *misses, struct buffer *out)
{
    if (misses->overloads.size)
        buffer_add_format(out, "%s.", buffer_text(&misses->overloads));
    else
        near_names_suggest(&misses->near, out);
    buffer_free(&misses->overloads);
    near_names_free(&misses->near);
}
