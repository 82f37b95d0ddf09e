#include "shared/naming/name_pattern.h"

#include "shared/base/pattern.h"
#include "shared/naming/keywords.h"
#include "shared/naming/lambda_numbers.h"
#include "shared/naming/spelling.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_PARTS = 63 };

struct comparison {
    enum name_kind kind;
    bool is_call;      /* the pattern has a parameter list */
    bool may_share;    /* a T in the name may match a concrete type in the pattern */
    bool in_signature; /* the name has no qualifiers */
};

struct part_list {
    const struct name_part *parts[MAX_PARTS];
    size_t count;
};

static bool has_star(const struct name_part *part)
{
    return !part->is_operator && part->word.size && memchr(part->word.data, '*', part->word.size);
}

bool name_is_generic_parameter(const struct name_part *type)
{
    struct span word = type->word;
    if (type->next || type->arity || !word.size)
        return false;
    if (word.size == 1)
        return strchr("TUVWKRSE", word.data[0]) || islower(word.data[0]);
    return word.data[0] == '\'' ||
           (word.data[0] == 'T' && (isupper(word.data[1]) || isdigit(word.data[1])));
}

static bool types_match(const struct comparison *c, const struct name_part *typed,
                        const struct name_part *type, bool is_value_type);

static bool argument_matches(const struct comparison *c, const struct name_part *typed,
                             const struct name_part *type)
{
    if (name_is_generic_parameter(typed) && typed->arrays <= type->arrays)
        return true;
    bool is_open =
        c->kind == NAME_AS_DECLARED && !c->in_signature
            ? !type->next && !type->arity && span_equal(keyword_expand(type->word), type->word)
            : name_is_generic_parameter(type);
    return (c->may_share && is_open && type->arrays <= typed->arrays) ||
           types_match(c, typed, type, false);
}

static bool arguments_match(const struct comparison *c, const struct name_part *typed,
                            const struct name_part *part)
{
    /* An EventPipe trace omits a method's own generic arguments, so the name may lack them. */
    if (!typed->arity || (!part->arity && !part->next && c->is_call && !c->in_signature))
        return true;
    const struct name_part *argument = part->arguments;
    for (const struct name_part *wanted = typed->arguments; wanted; wanted = wanted->sibling) {
        if (argument && !wanted->sibling && !wanted->next && span_is(wanted->word, "*"))
            return true;
        if (!argument || !argument_matches(c, wanted, argument))
            return false;
        argument = argument->sibling;
    }
    return typed->arity == part->arity;
}

/*
 * Returns another word that a user may type for this part: `Count` for `get_Count`, or, if
 * `of_constructor` is set, `Cart` for Cart's constructor.
 */
static struct span alias_of(const struct part_list *name, size_t index, bool of_constructor)
{
    static const char *const prefixes[] = {"get_", "set_", "add_", "remove_"};
    struct span word = name->parts[index]->word;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (span_starts_with(word, prefixes[i]))
            return span_from(word, strlen(prefixes[i]));
    }
    return of_constructor && index && span_is(word, "ctor") ? name->parts[index - 1]->word : word;
}

static bool is_joined(struct span whole, struct span first, struct span second)
{
    return span_equal(span_slice(whole, 0, first.size), first) &&
           span_equal(span_from(whole, first.size), second);
}

static bool are_same_type(struct span typed, struct span word)
{
    while (typed.size && word.size && typed.data[typed.size - 1] == '*' &&
           word.data[word.size - 1] == '*') {
        typed.size--;
        word.size--;
    }
    return span_equal(keyword_expand(typed), keyword_expand(word));
}

/* F# compiles Map to FSharpMap, and the module Order beside a type Order to OrderModule. */
static bool word_matches(const struct comparison *c, const struct name_part *before,
                         const struct name_part *typed, const struct part_list *name, size_t index)
{
    const struct name_part *part = name->parts[index];
    if (typed->is_operator)
        return operator_names(typed->word, part->word);
    bool may_construct = c->is_call || c->kind == NAME_AS_DECLARED ||
                         (before && span_equal(before->word, typed->word));
    bool may_be_keyword = !before || span_is(before->word, "System");
    return span_equal(typed->word, part->word) ||
           span_equal(typed->word, alias_of(name, index, may_construct)) ||
           (span_is(typed->word, LAMBDA) && span_starts_with(part->word, NUMBERED_LAMBDA)) ||
           (span_is(part->word, "ctor") &&
            (span_is(typed->word, "New") || span_is(typed->word, "new"))) ||
           (may_be_keyword && are_same_type(typed->word, part->word)) ||
           (part->arity && is_joined(part->word, span_of_string("FSharp"), typed->word)) ||
           (typed->next && is_joined(part->word, typed->word, span_of_string("Module")));
}

/*
 * The matcher tracks all positions in the name that it can have reached, as a bit set. Bit N means
 * that part N comes next, and the bit after the last part means the end of the name.
 */
static uint64_t place(size_t index)
{
    return UINT64_C(1) << index;
}

/* A wildcard may match several parts. Returns the set of positions at which it can end. */
static uint64_t step_wildcard(const struct comparison *c, const struct name_part *typed,
                              const struct part_list *name, size_t start)
{
    uint64_t reached = 0;
    struct buffer wanted = {0};
    struct buffer joined = {0};
    buffer_add_span(&wanted, typed->word);
    for (size_t i = start; i < name->count; i++) {
        size_t size = joined.size;
        buffer_add_span(&joined, alias_of(name, i, c->kind == NAME_AS_DECLARED));
        bool matches = wildcard_matches(buffer_text(&wanted), buffer_text(&joined));
        buffer_truncate(&joined, size);
        buffer_add_span(&joined, name->parts[i]->word);
        matches = matches || wildcard_matches(buffer_text(&wanted), buffer_text(&joined));
        reached |= matches && arguments_match(c, typed, name->parts[i]) ? place(i + 1) : 0;
        buffer_add_byte(&joined, '.');
    }
    buffer_free(&wanted);
    buffer_free(&joined);
    return reached;
}

static bool is_interface(struct span word)
{
    return word.size > 2 && word.data[0] == 'I' && isupper(word.data[1]) && islower(word.data[2]);
}

/*
 * An explicit interface implementation is named like Shop.Cart.System.IDisposable.Dispose, and the
 * user may leave out the interface or its namespace. Returns the positions that we may skip to. If
 * a known root namespace follows, the skipped text must start at it.
 */
static uint64_t skip_interface(const struct part_list *name, size_t start)
{
    for (size_t i = start; i + 1 < name->count; i++) {
        struct span word = name->parts[i]->word;
        if (i > start && (span_is(word, "System") || span_is(word, "Microsoft") ||
                          span_equal(word, name->parts[0]->word)))
            break;
        if (is_interface(word))
            return place(i + 2) - place(start);
    }
    return 0;
}

static uint64_t step(const struct comparison *c, const struct name_part *before,
                     const struct name_part *typed, const struct part_list *name, size_t index)
{
    /*
     * Some typed words consume no part: the `get` of Count.get, and the `System` of System.Int32
     * where our name is `int`.
     */
    if (before && index && (span_is(typed->word, "get") || span_is(typed->word, "set")) &&
        is_joined(span_slice(name->parts[index - 1]->word, 0, 4), typed->word, span_of_string("_")))
        return place(index);
    if (index == name->count)
        return typed->may_be_step ? place(index) : 0;
    if (!before && !index && typed->next && name->count == 1 && span_is(typed->word, "System"))
        return place(index);
    bool matches = word_matches(c, before, typed, name, index) &&
                   arguments_match(c, typed, name->parts[index]);
    return (matches ? place(index + 1) : 0) |
           (has_star(typed) ? step_wildcard(c, typed, name, index) : 0);
}

static bool parts_match(const struct comparison *c, const struct name_part *typed,
                        const struct name_part *part)
{
    struct part_list name;
    for (name.count = 0; part && name.count < MAX_PARTS - 1; part = part->next)
        name.parts[name.count++] = part;
    typed = c->in_signature ? name_last_part(typed) : typed;
    uint64_t places = part ? 0 : place(name.count) - 1;
    for (const struct name_part *before = NULL; typed && places;
         before = typed, typed = typed->next) {
        uint64_t starts = places;
        for (size_t i = 0; before && i < name.count; i++) {
            if (places & place(i))
                starts |=
                    typed->follows_gap ? place(name.count) - place(i) : skip_interface(&name, i);
        }
        places = 0;
        for (size_t i = 0; i <= name.count; i++)
            places |= starts & place(i) ? step(c, before, typed, &name, i) : 0;
    }
    return places & place(name.count);
}

static bool types_match(const struct comparison *c, const struct name_part *typed,
                        const struct name_part *type, bool is_value_type)
{
    struct span last = name_last_part(typed)->word;
    bool is_open_ended = last.size && last.data[last.size - 1] == '*';
    if ((typed->arrays != type->arrays || typed->commas != type->commas) &&
        !(is_open_ended && !typed->arrays))
        return false;
    /* With a class, `?` is only an annotation. */
    if (typed->is_optional && !span_is(name_last_part(type)->word, "Nullable"))
        return !is_value_type && !keyword_is_value_type(name_last_part(type)->word) &&
               parts_match(c, typed->arguments, type);
    return parts_match(c, typed, type);
}

bool name_parameter_matches(const struct name_part *typed, const struct name_part *declared,
                            bool is_value_type)
{
    struct comparison c = {.may_share = true, .in_signature = true};
    return types_match(&c, typed, declared, is_value_type);
}

/* The runtime never shares code whose generic arguments are all built-in value types. */
static bool may_be_shared(const struct name_part *part)
{
    for (; part; part = part->next) {
        for (const struct name_part *type = part->arguments; type; type = type->sibling) {
            if (type->arrays || !keyword_is_value_type(name_last_part(type)->word))
                return true;
        }
    }
    return false;
}

bool name_parts_match(const struct parsed_name *pattern, const char *name, enum name_kind kind)
{
    /* Native functions and [markers] have only one spelling, which the plain-text match covers. */
    if (!pattern->first || strchr(name, '(') || *name == '[')
        return false;
    struct parsed_name ours = name_parse_own(name);
    struct comparison c = {kind, pattern->has_parameters,
                           kind == NAME_AS_DECLARED || may_be_shared(pattern->first), false};
    struct name_part typed = *pattern->first;
    /* In Visual Basic, Byte() is an array type and not an empty parameter list. */
    if (ours.first && ours.first->arrays && pattern->has_parameters && !pattern->parameters)
        typed.arrays++;
    bool matches = ours.first && types_match(&c, &typed, ours.first, false);
    parsed_name_free(&ours);
    return matches;
}

/* Text reports write a control character as \x1b, and folded ones a semicolon as \x3b. */
static bool matches_unescaped(const char *pattern, const char *name)
{
    struct buffer plain = {0};
    for (const char *at = pattern; *at; at++) {
        bool is_escape =
            at[0] == '\\' && at[1] == 'x' && isxdigit((uint8_t)at[2]) && isxdigit((uint8_t)at[3]);
        buffer_add_byte(&plain, is_escape ? (uint8_t)strtoul((char[]){at[2], at[3], 0}, NULL, 16)
                                          : (uint8_t)*at);
        at += is_escape ? 3 : 0;
    }
    bool matches = pattern_matches(buffer_text(&plain), name);
    buffer_free(&plain);
    return matches;
}

static bool matches_as_spelled(const char *pattern, const char *name, enum name_kind kind)
{
    /* The plain-text match would mistake Visual Basic's `(Of T)` for a parameter list. */
    if ((!strstr(pattern, "(Of ") || strchr(name, '(')) && pattern_matches(pattern, name))
        return true;
    if (strstr(pattern, "\\x") && matches_unescaped(pattern, name))
        return true;
    struct parsed_name parsed = name_parse(pattern);
    bool matches = name_parts_match(&parsed, name, kind);
    parsed_name_free(&parsed);
    return matches;
}

bool name_matches(const char *pattern, const char *name, enum name_kind kind)
{
    struct buffer plain = {0};
    bool matches = matches_as_spelled(pattern, name, kind) ||
                   (lambda_numbers_remove(name, &plain) &&
                    matches_as_spelled(pattern, buffer_text(&plain), kind));
    buffer_free(&plain);
    return matches;
}

bool name_is_of_method(const char *text)
{
    struct parsed_name parsed = name_parse(text);
    bool is_method = parsed.first && *text != '(' && *text != '-';
    parsed_name_free(&parsed);
    return is_method;
}

bool name_is_of_line(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || colon[-1] == ':')
        return false;
    /* A colon also occurs in F#'s parameters, and in the location after a pasted stack frame. */
    bool follows_list = text[strlen(text) - 1] == ')' || strstr(text, ") in ") ||
                        strstr(text, ") :") || strstr(text, "):");
    return !follows_list || !name_is_of_method(text);
}
