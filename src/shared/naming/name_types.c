/* Parses a qualified name, with its generic arguments and any array or reference suffixes. */
#include "shared/naming/name_reader.h"

#include <ctype.h>

#define SYMBOLS "+-*/%=!<>&|^~"
#define ENDS_WORD ".+/:<>[](),&?`=! \t"

struct name_part *name_new_part(struct name_reader *r, struct span word)
{
    if (r->name->count >= r->most_parts)
        name_fail(r);
    struct name_part *part = &r->name->all[r->name->count++];
    *part = (struct name_part){.word = word};
    return part;
}

void name_skip_to(struct name_reader *r, const char *ends)
{
    for (int depth = 0; *r->at && (depth > 0 || !strchr(ends, *r->at)); r->at++)
        depth += (strchr("<[(", *r->at) != NULL) - (strchr(">])", *r->at) != NULL);
}

static struct span take_span(struct name_reader *r, size_t size)
{
    r->at += size;
    return (struct span){(const uint8_t *)r->at - size, size};
}

/* Parses C#'s `operator +` or `implicit operator int`, or F#'s `(+)`. Otherwise returns empty. */
static struct span take_operator(struct name_reader *r)
{
    const char *start = r->at;
    if (name_take(r, "implicit operator ") || name_take(r, "explicit operator ")) {
        name_skip_to(r, "(");
        return (struct span){(const uint8_t *)start, strlen("implicit")};
    }
    bool is_enclosed = name_take(r, "(");
    if (is_enclosed || name_take(r, "operator") || name_take(r, "Operator")) {
        name_skip_spaces(r);
        struct span symbol = take_span(r, strspn(r->at, SYMBOLS));
        name_skip_spaces(r);
        if (symbol.size && (is_enclosed ? name_take(r, ")") : !*r->at || *r->at == '('))
            return symbol;
    }
    r->at = start;
    return (struct span){0};
}

static struct span take_word(struct name_reader *r, bool may_have_spaces)
{
    const char *end = name_take(r, "``") ? strstr(r->at, "``") : NULL;
    if (end) {
        struct span quoted = take_span(r, (size_t)(end - r->at));
        r->at += 2;
        return quoted;
    }
    /* Constructors are `.ctor`, and `#ctor` in documentation. */
    r->at += (*r->at == '.' || *r->at == '#') && r->at[1] == 'c';
    const char *start = r->at;
    if (name_take(r, "<")) {
        name_skip_to(r, ">");
        name_take(r, ">");
    }
    while (*r->at && (!strchr(ENDS_WORD, *r->at) || (*r->at == ' ' && may_have_spaces)))
        r->at += 1 + (r->at[0] == '\\' && r->at[1]);
    return (struct span){(const uint8_t *)start, (size_t)(r->at - start)};
}

static struct name_part *take_name(struct name_reader *r, bool is_first)
{
    struct span symbol = r->depth == 1 ? take_operator(r) : (struct span){0};
    struct span word = symbol.size ? symbol
                                   : take_word(r, r->is_from_trace && r->depth == 1 &&
                                                      (!is_first || r->is_respelled));
    if (!word.size)
        name_fail(r);
    if (!symbol.size && span_starts_with(word, "~"))
        word = span_of_string("Finalize");
    if (span_is(word, "this") && name_take(r, "[")) {
        name_skip_to(r, "]");
        name_take(r, "]");
        word = span_of_string("Item");
    }
    /* The HTML report shortens a long argument list to an ellipsis, so treat that as a wildcard. */
    struct name_part *part = name_new_part(r, span_is(word, "…") ? span_of_string("*") : word);
    part->is_operator = symbol.size;
    if (r->at[0] == '`' && isdigit((uint8_t)r->at[1])) {
        for (r->at++; isdigit((uint8_t)*r->at); r->at++)
            part->arity = (part->arity * 10 + (unsigned)(*r->at - '0')) % 1000;
    }
    return part;
}

/* Reflection may put an argument into brackets of its own, with its assembly. */
static struct name_part *take_argument(struct name_reader *r, char close)
{
    name_skip_spaces(r);
    if (*r->at == ',' || *r->at == close)
        return name_new_part(r, span_of_string("T"));
    bool is_enclosed = close == ']' && name_take(r, "[");
    if (!name_take(r, "class "))
        name_take(r, "valuetype ");
    struct name_part *argument = name_read_type(r, true);
    if (is_enclosed) {
        name_skip_to(r, "]");
        name_take(r, "]");
    }
    name_skip_spaces(r);
    return argument;
}

/*
 * Reflection lists the arguments of all nested types together, after the innermost type. This gives
 * each level its own.
 */
static void share_out(struct name_part *outermost, struct name_part *part, struct name_part *list,
                      unsigned count)
{
    unsigned wanted = 0;
    for (struct name_part *level = outermost; level; level = level->next)
        wanted += level->arguments ? 0 : level->arity;
    if (wanted != count) {
        part->arguments = list;
        part->arity = count;
        return;
    }
    for (struct name_part *level = outermost; level; level = level->next) {
        if (level->arguments || !level->arity)
            continue;
        struct name_part **end = &level->arguments;
        *end = list;
        for (unsigned i = 0; i < level->arity; i++)
            end = &(*end)->sibling;
        list = *end;
        *end = NULL;
    }
}

static bool is_at_array(const struct name_reader *r)
{
    return r->at[0] == '[' && r->at[1 + strspn(r->at + 1, ",* ")] == ']';
}

static void take_arguments(struct name_reader *r, struct name_part *outermost,
                           struct name_part *part)
{
    const char *close = name_take(r, "<")                      ? ">"
                        : name_take(r, "(Of ")                 ? ")"
                        : !is_at_array(r) && name_take(r, "[") ? "]"
                                                               : NULL;
    if (!close)
        return;
    struct name_part *list = NULL;
    struct name_part **end = &list;
    unsigned count = 0;
    do {
        *end = take_argument(r, *close);
        end = &(*end)->sibling;
        count++;
    } while (name_take(r, ","));
    if (!name_take(r, close))
        name_fail(r);
    share_out(outermost, part, list, count);
}

/*
 * The JIT and Mono put one colon before a method. But a colon may also precede a line number or an
 * F# type annotation.
 */
static bool take_separator(struct name_reader *r)
{
    bool is_colon =
        r->depth == 1 && r->at[0] == ':' && r->at[1] && !strchr(" 0123456789", r->at[1]);
    return name_take(r, ".") || name_take(r, "+") || name_take(r, "/") || name_take(r, "::") ||
           (is_colon && name_take(r, ":"));
}

static struct name_part *take_parts(struct name_reader *r)
{
    struct name_part *first = take_name(r, true);
    for (struct name_part *part = first, *outermost = first;; part = part->next) {
        take_arguments(r, outermost, part);
        bool is_nested = *r->at == '+' || *r->at == '/';
        if (!take_separator(r))
            break;
        part->next = take_name(r, false);
        outermost = is_nested ? outermost : part->next;
    }
    return r->is_respelled || r->failed ? first : name_respell_parts(r, first);
}

static struct name_part *generic_of(struct name_reader *r, const char *name,
                                    struct name_part *arguments)
{
    struct name_part *part = name_new_part(r, span_of_string(name));
    for (part->arguments = arguments; arguments; arguments = arguments->sibling)
        part->arity++;
    return part;
}

static bool take_postfix(struct name_reader *r, const char *word)
{
    size_t size = strlen(word);
    return strncmp(r->at, word, size) == 0 && strchr(ENDS_WORD, r->at[size]) && name_take(r, word);
}

static struct name_part *take_suffixes(struct name_reader *r, struct name_part *type, bool postfix)
{
    while (*r->at) {
        /* Visual Basic writes arrays with parentheses. At depth one, those are a parameter list. */
        if (is_at_array(r) ||
            (r->depth > 1 && *r->at == '(' && r->at[1 + strspn(r->at + 1, ",")] == ')')) {
            for (type->arrays++; !strchr("])", *r->at++);)
                type->commas += r->at[-1] == ',';
        } else if (name_take(r, "&")) {
            type->by_reference = true;
        } else if (name_take(r, "?")) {
            if (!type->arrays) {
                type = generic_of(r, "Nullable", type);
                type->is_optional = true;
            }
        } else if (postfix && take_postfix(r, " array")) {
            type->arrays++;
        } else if (postfix && take_postfix(r, " list")) {
            type = generic_of(r, "list", type);
        } else if (postfix && take_postfix(r, " option")) {
            type = generic_of(r, "option", type);
        } else if (postfix && take_postfix(r, " seq")) {
            type = generic_of(r, "seq", type);
        } else if (!name_take(r, "*")) {
            break;
        }
    }
    return type;
}

struct name_part *name_read_type(struct name_reader *r, bool may_be_postfix)
{
    if (++r->depth > MAX_NAME_DEPTH)
        name_fail(r);
    bool is_tuple =
        r->at[0] == '(' && r->at[1] && !strchr(SYMBOLS " ", r->at[1]) && name_take(r, "(");
    struct name_part *type =
        is_tuple ? generic_of(r, "ValueTuple", name_read_parameters(r)) : take_parts(r);
    type = take_suffixes(r, type, may_be_postfix);
    r->depth--;
    return type;
}
