#include "shared/naming/method_pattern.h"

#include "shared/base/pattern.h"
#include "shared/image/members.h"
#include "shared/image/signature.h"
#include "shared/image/state_machine.h"
#include "shared/naming/declared.h"
#include "shared/naming/keywords.h"
#include "shared/naming/lambda_numbers.h"
#include "shared/naming/name_pattern.h"
#include "shared/naming/origin.h"
#include "shared/naming/spelling.h"

#include <ctype.h>
#include <stdlib.h>

bool method_pattern_parse(struct method_pattern *pattern, const char *text)
{
    buffer_add(&pattern->name, text, strcspn(text, "("));
    signature_normalise(text + strcspn(text, "("), &pattern->parameters);
    buffer_add_text(&pattern->typed, text);
    pattern->parsed = name_parse(buffer_text(&pattern->typed));
    pattern->last_scopes = calloc(2, sizeof(*pattern->last_scopes));
    return pattern->last_scopes && !pattern->name.failed && !pattern->parameters.failed &&
           !pattern->typed.failed;
}

void method_pattern_free(struct method_pattern *pattern)
{
    buffer_free(&pattern->name);
    buffer_free(&pattern->parameters);
    buffer_free(&pattern->typed);
    parsed_name_free(&pattern->parsed);
    free(pattern->last_scopes);
    pattern->last_scopes = NULL;
}

/* Whether the type is a generic argument somewhere in the name. */
static bool is_argument_in(const struct name_part *part, const struct name_part *type)
{
    for (; part; part = part->next) {
        for (const struct name_part *given = part->arguments; given; given = given->sibling) {
            if (span_equal(keyword_expand(name_last_part(given)->word),
                           keyword_expand(name_last_part(type)->word)))
                return true;
        }
    }
    return false;
}

/*
 * We print every generic parameter of a signature as T. The user may have typed the parameter's
 * name, or the type argument that it stands for.
 */
static bool is_given_for_generic(const struct method_pattern *pattern,
                                 const struct name_part *typed, const char *name)
{
    struct parsed_name declared = name_parse_own(name);
    bool is_given = name_is_generic_parameter(typed) || is_argument_in(declared.first, typed) ||
                    is_argument_in(pattern->parsed.first, typed) ||
                    span_is(name_last_part(typed)->word, "__Canon");
    parsed_name_free(&declared);
    return is_given;
}

static bool parameter_matches(const struct method_pattern *pattern, const struct name_part *typed,
                              const struct metadata *metadata, struct type_header type,
                              const char *name)
{
    struct buffer spelled = {0};
    signature_spell_type(metadata, type.plain, &spelled);
    struct parsed_name parsed = name_parse_own(buffer_text(&spelled));
    const struct name_part *declared = parsed.first;
    bool matches =
        declared && typed->by_reference == type.by_reference &&
        (name_parameter_matches(typed, declared, type.element == ELEMENT_TYPE_VALUETYPE) ||
         (span_is(declared->word, "T") && typed->arrays >= declared->arrays &&
          is_given_for_generic(pattern, typed->is_optional ? typed->arguments : typed, name)));
    parsed_name_free(&parsed);
    buffer_free(&spelled);
    return matches;
}

/*
 * A local function takes its closures as last parameters. A stack trace shows them but the source
 * does not, so the user may have typed either form.
 */
static bool is_closure_parameter(const struct metadata *metadata, struct type_header type)
{
    return type.by_reference && type.token >> 24 == TABLE_TYPE_DEF &&
           type_is_closure(metadata, type.token);
}

static bool parameters_match(const struct method_pattern *pattern, const struct metadata *metadata,
                             const struct method_signature *signature, const char *name)
{
    const struct name_part *typed = pattern->parsed.parameters;
    struct cursor types = cursor_over(signature->parameters);
    for (uint32_t i = 0; i < signature->parameter_count; i++, typed = typed->sibling) {
        struct type_header type = signature_peek_type(signature_take_type(&types));
        if (is_closure_parameter(metadata, type))
            return !typed || span_is(name_last_part(typed)->word, CLOSURE);
        if (typed && !typed->sibling && span_is(typed->word, "*"))
            return true;
        if (!typed || !parameter_matches(pattern, typed, metadata, type, name))
            return false;
    }
    return !typed;
}

static bool is_typed_in_full(const struct method_pattern *pattern, struct span name)
{
    const uint8_t *arity = name.size ? memchr(name.data, '`', name.size) : NULL;
    size_t size = arity ? (size_t)(arity - name.data) : name.size;
    const char *found =
        size ? memmem(pattern->typed.data, pattern->typed.size, name.data, size) : NULL;
    return found && !isdigit((uint8_t)found[size]) && found[size] != '-' && found[size] != '@';
}

/*
 * The compiler's name for a lambda reads as `{lambda}`, which stands for all lambdas of the method.
 * But a user who pasted that name means only the one.
 */
static bool is_lambda_meant(const struct method_pattern *pattern, const struct metadata *metadata,
                            uint32_t method)
{
    struct span type = metadata_type(metadata, metadata_method_owner(metadata, method)).name;
    if (!pattern->parsed.names_lambda || strchr(buffer_text(&pattern->name), '*'))
        return true;
    if (generated_fsharp_stem(type).size)
        return is_typed_in_full(pattern, type);
    return is_typed_in_full(pattern, metadata_method_name(metadata, method)) &&
           (!generated_is_basic_closure(type) || is_typed_in_full(pattern, type));
}

static bool matches_literally(const struct method_pattern *pattern, const struct metadata *metadata,
                              const struct method_signature *signature)
{
    struct buffer spelled = {0};
    struct buffer plain = {0};
    signature_spell_parameters(metadata, signature, &spelled);
    signature_normalise(buffer_text(&spelled), &plain);
    bool matches = wildcard_matches(buffer_text(&pattern->parameters), buffer_text(&plain));
    buffer_free(&spelled);
    buffer_free(&plain);
    return matches;
}

/*
 * Compares names only, not parameters. We skip the plain-text match if the name continues after a
 * parenthesis, as in `Repo(Of Integer).Find`.
 */
static bool is_spelled(const struct method_pattern *pattern, const char *name)
{
    return (!strstr(buffer_text(&pattern->typed), ").") &&
            pattern_matches(buffer_text(&pattern->name), name)) ||
           name_parts_match(&pattern->parsed, name, NAME_AS_DECLARED);
}

static bool is_named(const struct method_pattern *pattern, const char *name)
{
    struct buffer plain = {0};
    bool matches = is_spelled(pattern, name) || (lambda_numbers_remove(name, &plain) &&
                                                 is_spelled(pattern, buffer_text(&plain)));
    buffer_free(&plain);
    return matches;
}

bool method_pattern_matches(const struct method_pattern *pattern, const struct metadata *metadata,
                            uint32_t method, const char *name)
{
    if (!is_named(pattern, name) || !is_lambda_meant(pattern, metadata, method))
        return false;
    if (pattern->parsed.first ? !pattern->parsed.has_parameters : !pattern->parameters.size)
        return true;
    struct method_signature signature;
    return signature_read(metadata_signature(metadata, method), &signature) &&
           (matches_literally(pattern, metadata, &signature) ||
            (pattern->parsed.first && parameters_match(pattern, metadata, &signature, name)));
}

static void add_overload(const struct metadata *metadata, uint32_t method, struct buffer *out)
{
    struct method_signature signature;
    if (out->size < 400 && signature_read(metadata_signature(metadata, method), &signature)) {
        buffer_add_text(out, out->size ? " or " : " Its parameters are ");
        signature_spell_parameters(metadata, &signature, out);
    }
}

/* Appends the parts' words, joined by dots. If `last` is not NULL, it replaces the final word. */
static void add_words(const struct name_part *part, const char *last, struct buffer *out)
{
    for (; part; part = part->next) {
        buffer_add_span(out, part->next || !last ? part->word : span_of_string(last));
        buffer_add_text(out, part->next ? "." : "");
    }
}

void method_misses_search(struct method_misses *misses, const struct metadata *metadata)
{
    const struct name_part *parts = misses->pattern->parsed.first;
    struct buffer wanted = {0};
    struct buffer any_of_type = {0};
    struct buffer name = {0};
    add_words(parts, NULL, &wanted);
    misses->near.wanted = buffer_text(parts ? &wanted : &misses->pattern->name);
    if (parts && parts->next && !strchr(buffer_text(&wanted), '*'))
        add_words(parts, "*", &any_of_type);
    for (uint32_t row = 1; row <= metadata->tables[TABLE_METHOD_DEF].count && !misses->has_matched;
         row++) {
        uint32_t method = TABLE_METHOD_DEF << 24 | row;
        /* The names of these generated methods are slow to build, and not worth suggesting. */
        if (origin_is_elsewhere(metadata, method) &&
            !method_pattern_may_match(misses->pattern, metadata, method))
            continue;
        buffer_truncate(&name, 0);
        declared_method(metadata, method, &name);
        misses->is_mistaken |=
            any_of_type.size && pattern_matches(buffer_text(&any_of_type), buffer_text(&name));
        if (!is_named(misses->pattern, buffer_text(&name)))
            near_names_offer(&misses->near, buffer_text(&name));
        else if (method_pattern_matches(misses->pattern, metadata, method, buffer_text(&name)))
            misses->has_matched = true;
        else if (!type_is_state_machine(metadata, metadata_method_owner(metadata, method)))
            add_overload(metadata, method, &misses->overloads);
    }
    misses->is_mistaken |= misses->overloads.size > 0;
    buffer_free(&name);
    buffer_free(&any_of_type);
    buffer_free(&wanted);
    misses->near.wanted = NULL;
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
