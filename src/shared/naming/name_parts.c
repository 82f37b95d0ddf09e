/* Parses what surrounds a qualified name: its parameters, and any text that was pasted with it. */
#include "shared/image/generated.h"
#include "shared/naming/name_reader.h"
#include "shared/naming/spelling.h"

#include <stdlib.h>

enum { MAX_LENGTH = 20000, SPARE_PARTS = 4 * MAX_NAME_DEPTH + 16 };

static bool take_any(struct name_reader *r, const char *const *words)
{
    while (*words && !name_take(r, *words))
        words++;
    return *words;
}

static bool take_modifiers(struct name_reader *r)
{
    static const char *const referring[] = {"ref ", "out ", "in ", "ByRef ", NULL};
    static const char *const others[] = {"this ",      "params ",      "scoped ",   "readonly ",
                                         "class ",     "ByVal ",       "Optional ", "ParamArray ",
                                         "valuetype ", "value class ", NULL};
    for (bool by_reference = false;;) {
        name_skip_spaces(r);
        if (take_any(r, referring)) {
            by_reference = true;
        } else if (name_take(r, "[")) {
            name_skip_to(r, "]");
            name_take(r, "]");
        } else if (!take_any(r, others)) {
            return by_reference;
        }
    }
}

/* Accepts `int count = 1`, `Int32& count`, `Int32 ByRef`, `count As Integer` or `count: int`. */
static struct name_part *take_parameter(struct name_reader *r)
{
    bool by_reference = take_modifiers(r);
    struct name_part *type = name_read_type(r, false);
    name_skip_spaces(r);
    bool is_fsharp = name_take(r, ":");
    if (is_fsharp || name_take(r, "As ")) {
        unsigned arrays = type->arrays;
        name_skip_spaces(r);
        type = name_read_type(r, is_fsharp);
        type->arrays += arrays;
        if (is_fsharp && span_is(type->word, "float"))
            type->word = span_of_string("double");
    }
    type->by_reference |= name_take(r, "ByRef") || by_reference;
    name_skip_to(r, ",)");
    return type;
}

struct name_part *name_read_parameters(struct name_reader *r)
{
    struct name_part *list = NULL;
    struct name_part **end = &list;
    name_skip_spaces(r);
    if (name_take(r, ")"))
        return NULL;
    do {
        *end = take_parameter(r);
        end = &(*end)->sibling;
    } while (name_take(r, ","));
    if (!name_take(r, ")"))
        name_fail(r);
    return list;
}

static bool has_text(struct span word, const char *text)
{
    return word.size && memmem(word.data, word.size, text, strlen(text));
}

static bool is_generated(struct span word)
{
    return span_starts_with(word, "<") || spelling_is_generated_type(word) ||
           generated_is_basic_lambda(word) || generated_fsharp_stem(word).size ||
           span_is(word, "main@");
}

/*
 * Skips F#'s `<StartupCode$App>.$File` prefix, since the file's name does not tell in which class a
 * closure was written.
 */
static struct name_part *past_startup_code(struct name_part *first)
{
    if (!span_starts_with(first->word, "<StartupCode$") || !first->next ||
        !span_starts_with(first->next->word, "$"))
        return first;
    for (struct name_part *part = first; part; part = part->next) {
        if (generated_fsharp_stem(part->word).size)
            return part;
    }
    first->next->word = span_from(first->next->word, 1);
    return first->next;
}

/* Spells the parts as members of a type with an empty name, so the result starts with a dot. */
static void spell_generated(const struct name_part *part, struct buffer *out)
{
    struct buffer nesting = {0};
    buffer_add_byte(&nesting, 0);
    for (; part && (part->next || spelling_is_generated_type(part->word)); part = part->next) {
        buffer_add_span(&nesting, part->word);
        buffer_add_byte(&nesting, 0);
    }
    struct type_name type = {.nesting = buffer_span(&nesting)};
    if (part)
        spell_method(type, part->word, (struct span){0}, out);
    else
        spell_type(type, out);
    buffer_free(&nesting);
}

struct name_part *name_respell_parts(struct name_reader *r, struct name_part *first)
{
    first = past_startup_code(first);
    struct name_part **link = &first;
    while (*link && !is_generated((*link)->word))
        link = &(*link)->next;
    struct name_part *made = *link;
    if (!made)
        return first;
    spell_generated(made, &made->respelled);
    const char *spelled = buffer_text(&made->respelled);
    /* Keep a name that reports do not respell either, such as that of an anonymous type. */
    if (!*spelled || spelled[1] == '<')
        return first;
    struct name_reader inner = *r;
    inner.at = spelled + 1;
    inner.depth = 0;
    inner.is_respelled = inner.is_from_trace = true;
    *link = name_read_type(&inner, false);
    if (inner.failed)
        name_fail(r);
    bool is_csharp = span_starts_with(made->word, "<");
    (*link)->follows_gap =
        !is_csharp && (generated_fsharp_stem(made->word).size || span_is((*link)->word, LAMBDA));
    struct name_part *end = name_last_part(*link);
    end->may_be_step =
        end != *link && generated_fsharp_stem(made->word).size && span_is(end->word, LAMBDA);
    if (r->depth == 1) {
        struct span last = name_last_part(made)->word;
        r->name->names_lambda = has_text(buffer_span(&made->respelled), LAMBDA);
        /* Ignore the parameters of a state machine's method: they are not the source method's. */
        if (made->next && !is_generated(last) && *r->at == '(')
            r->at = "";
    }
    return first;
}

/* Whether a source location follows, as reports print it after a name: `(Cart.cs:42)`. */
static bool is_at_place(const struct name_reader *r)
{
    const char *colon = strrchr(r->at, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    return digits && colon[1 + digits] == ')' && !memchr(r->at, ')', (size_t)(colon - r->at));
}

/* F# writes a separate parameter list for each curried argument. */
static void take_parameter_lists(struct name_reader *r)
{
    struct name_part **end = &r->name->parameters;
    *end = NULL;
    r->name->has_parameters = false;
    r->depth++;
    for (const char *before = r->at;; before = r->at) {
        name_skip_spaces(r);
        if (is_at_place(r)) {
            r->at = "";
        } else if (name_take(r, "(")) {
            r->name->has_parameters = true;
            for (*end = name_read_parameters(r); *end;)
                end = &(*end)->sibling;
        } else {
            r->at = before;
            break;
        }
    }
    r->depth--;
}

/* A method's local function may follow its parameters: `Cart.Total(int).Round(double)`. */
static struct name_part *take_member(struct name_reader *r)
{
    struct name_part *first = name_read_type(r, false);
    take_parameter_lists(r);
    while (r->name->has_parameters && !name_take(r, "+MoveNext(") &&
           (name_take(r, ".") || name_take(r, "+"))) {
        struct name_part *last = name_last_part(first);
        last->next =
            *r->at == '(' ? name_new_part(r, span_of_string(LAMBDA)) : name_read_type(r, false);
        take_parameter_lists(r);
    }
    return first;
}

/* Skips what may precede a method's name: modifiers, the return type, `App!` or `[App]`. */
static struct name_part *take_whole(struct name_reader *r)
{
    name_skip_spaces(r);
    r->is_from_trace = name_take(r, "at ");
    bool is_new = name_take(r, "new ") || name_take(r, "New ");
    bool has_lead = false;
    while (!r->failed) {
        take_modifiers(r);
        struct name_part *first = take_member(r);
        if (!r->name->has_parameters && name_take(r, "!"))
            continue;
        name_skip_spaces(r);
        if (!r->name->has_parameters && *r->at && *r->at != ',') {
            has_lead = true;
            continue;
        }
        if (is_new)
            name_last_part(first)->next = name_new_part(r, span_of_string("ctor"));
        /* Several words with no parameters more likely name a thread or a GC root. */
        return has_lead && !r->name->has_parameters && !r->is_from_trace ? NULL : first;
    }
    return NULL;
}

static struct name_part *take_own(struct name_reader *r)
{
    r->is_from_trace = true;
    struct name_part *first = name_read_type(r, false);
    return *r->at ? NULL : first;
}

static struct parsed_name parse(const char *text, struct name_part *(*take)(struct name_reader *r))
{
    struct parsed_name name = {0};
    size_t length = strlen(text);
    struct name_reader r = {.at = text, .name = &name, .most_parts = 2 * length + 4};
    if (length <= MAX_LENGTH)
        name.all = malloc((r.most_parts + SPARE_PARTS) * sizeof(*name.all));
    struct name_part *first = name.all ? take(&r) : NULL;
    name.first = r.failed ? NULL : first;
    return name;
}

struct parsed_name name_parse(const char *text)
{
    return parse(text, take_whole);
}

struct parsed_name name_parse_own(const char *text)
{
    return parse(text, take_own);
}

void parsed_name_free(struct parsed_name *name)
{
    for (size_t i = 0; i < name->count; i++)
        buffer_free(&name->all[i].respelled);
    free(name->all);
    *name = (struct parsed_name){0};
}
