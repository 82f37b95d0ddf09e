/*
 * The C# compiler names what it generates <OWNER>KIND__SUFFIX, where OWNER is the method that the
 * programmer wrote, or another such name. KIND is b for a lambda, g for a local function, d for a
 * state machine, c for a closure and F for a file-local type.
 */
#include "naming/spelling.h"

enum { MAX_GENERATED_NESTING = 8 };

struct generated {
    struct span owner;
    uint8_t kind; /* zero if there is none */
    struct span suffix;
};

static size_t index_of(struct span text, char wanted)
{
    const uint8_t *found = text.size ? memchr(text.data, wanted, text.size) : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

static struct span before(struct span text, char end)
{
    return span_slice(text, 0, index_of(text, end));
}

static bool parse_generated(struct span name, struct generated *parts)
{
    if (!span_starts_with(name, "<"))
        return false;
    size_t close = 0;
    for (int depth = 0; close < name.size; close++) {
        depth += (name.data[close] == '<') - (name.data[close] == '>');
        if (depth == 0)
            break;
    }
    struct span rest = span_from(name, close + 1);
    *parts = (struct generated){
        .owner = span_slice(name, 1, close - 1),
        .kind = rest.size ? rest.data[0] : 0,
        .suffix = span_from(rest, index_of(rest, '_') + 2),
    };
    return close < name.size;
}

bool spelling_is_state_machine(struct span type_name)
{
    struct generated parts;
    return parse_generated(type_name, &parts) && parts.kind == 'd';
}

/* Adds up to `count` arguments from the list, in angle brackets. */
static void add_arguments(struct cursor *list, size_t count, struct buffer *out)
{
    size_t added = 0;
    for (; added < count && cursor_more(list); added++) {
        buffer_add_text(out, added ? ", " : "<");
        buffer_add_span(out, cursor_string(list));
    }
    if (added)
        buffer_add_byte(out, '>');
}

/* Takes the count from a name such as Dictionary`2. */
static size_t take_arity(struct span *name)
{
    struct span digits = span_from(*name, index_of(*name, '`') + 1);
    size_t arity = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return 0;
        arity = arity * 10 + (size_t)(digits.data[i] - '0');
    }
    if (arity)
        *name = before(*name, '`');
    return arity;
}

static void add_namespace(struct span *name, struct buffer *out)
{
    size_t size = before(*name, '<').size;
    while (size > 0 && name->data[size - 1] != '.')
        size--;
    buffer_add(out, name->data, size);
    *name = span_from(*name, size);
}

/* What is left of a type's name once the part that the programmer wrote has been spelled. */
struct hidden_type {
    bool present;
    struct span state_machine_of;
    struct cursor arguments; /* copies of the owning method's own */
};

static struct hidden_type add_written_type(struct type_name type, struct buffer *out)
{
    struct hidden_type hidden = {.arguments = cursor_over(type.arguments)};
    struct cursor nesting = cursor_over(type.nesting);
    for (bool outermost = true; cursor_more(&nesting); outermost = false) {
        struct span name = cursor_string(&nesting);
        size_t arity = take_arity(&name);
        if (outermost)
            add_namespace(&name, out);
        struct generated parts;
        bool generated = parse_generated(name, &parts);
        if (generated && !outermost && (parts.kind == 'c' || parts.kind == 'd')) {
            hidden.present = true;
            hidden.state_machine_of = parts.owner;
            continue;
        }
        if (!outermost)
            buffer_add_byte(out, '.');
        buffer_add_span(out, generated && parts.kind == 'F' ? parts.suffix : name);
        /* Only C# and Visual Basic are sure to put the count in the name. */
        add_arguments(&hidden.arguments, cursor_more(&nesting) ? arity : SIZE_MAX, out);
    }
    return hidden;
}

/* In the name of a generated type, an explicit interface's dots are written as hyphens. */
static void add_plain_method(struct span name, bool from_type_name, struct buffer *out)
{
    for (size_t i = 0; i < name.size; i++)
        buffer_add_byte(out, from_type_name && name.data[i] == '-' ? '.' : name.data[i]);
}

static void add_method(struct span name, bool from_type_name, struct cursor arguments,
                       struct buffer *out)
{
    struct generated inner[MAX_GENERATED_NESTING];
    size_t count = 0;
    while (count < COUNT_OF(inner) && parse_generated(name, &inner[count]) &&
           inner[count].owner.size)
        name = inner[count++].owner;

    buffer_add_byte(out, '.');
    add_plain_method(name, from_type_name, out);
    while (count-- > 0) {
        if (inner[count].kind == 'g') {
            buffer_add_byte(out, '.');
            buffer_add_span(out, before(inner[count].suffix, '|'));
        } else if (inner[count].kind == 'b') {
            add_arguments(&arguments, SIZE_MAX, out);
            buffer_add_text(out, ".{lambda}");
        }
    }
    add_arguments(&arguments, SIZE_MAX, out);
}

void spell_method(struct type_name type, struct span method, struct span arguments,
                  struct buffer *out)
{
    struct hidden_type hidden = add_written_type(type, out);
    struct buffer all_arguments = {0};
    buffer_add_span(&all_arguments, cursor_rest(&hidden.arguments));
    buffer_add_span(&all_arguments, arguments);

    /* A closure's constructor belongs to no one method, and is not the enclosing type's. */
    bool state_machine = hidden.state_machine_of.size > 0;
    if (hidden.present && !state_machine && !span_starts_with(method, "<"))
        buffer_add_text(out, ".{closure}");
    add_method(state_machine ? hidden.state_machine_of : method, state_machine,
               cursor_over(buffer_span(&all_arguments)), out);
    buffer_free(&all_arguments);
}

static const char *keyword_for(struct span name)
{
    static const char *const keywords[][2] = {
        {"System.Boolean", "bool"},  {"System.Byte", "byte"},     {"System.SByte", "sbyte"},
        {"System.Char", "char"},     {"System.Int16", "short"},   {"System.UInt16", "ushort"},
        {"System.Int32", "int"},     {"System.UInt32", "uint"},   {"System.Int64", "long"},
        {"System.UInt64", "ulong"},  {"System.IntPtr", "nint"},   {"System.UIntPtr", "nuint"},
        {"System.Single", "float"},  {"System.Double", "double"}, {"System.Decimal", "decimal"},
        {"System.String", "string"}, {"System.Object", "object"},
    };
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (span_is(name, keywords[i][0]))
            return keywords[i][1];
    }
    return NULL;
}

void spell_type(struct type_name type, struct buffer *out)
{
    struct span alone = span_slice(type.nesting, 0, type.nesting.size - 1);
    const char *keyword = keyword_for(alone);
    if (keyword) {
        buffer_add_text(out, keyword);
        return;
    }
    if (span_is(alone, "System.Nullable`1")) {
        buffer_add_span(out, before(type.arguments, '\0'));
        buffer_add_byte(out, '?');
        return;
    }
    struct hidden_type hidden = add_written_type(type, out);
    if (hidden.state_machine_of.size)
        add_method(hidden.state_machine_of, true, hidden.arguments, out);
    else if (hidden.present)
        buffer_add_text(out, ".{closure}");
}

void spell_array(unsigned rank, size_t start, struct buffer *out)
{
    /* C# puts the outermost rank first: an array of int[,] is int[][,]. */
    size_t place = out->size;
    while (place > start && strchr("[,]", out->data[place - 1]))
        place--;
    size_t inner = out->size - place;
    size_t size = rank ? rank + 1 : 2;
    if (!buffer_extend(out, size))
        return;
    memmove(out->data + place + size, out->data + place, inner);
    memset(out->data + place, ',', size);
    out->data[place] = '[';
    out->data[place + size - 1] = ']';
}

/* The compiler's names are <written>KIND, with nothing written in those for its own use. */
struct span spell_field(struct span name)
{
    if (span_is(name, "<>4__this"))
        return span_of_string("this");
    const uint8_t *close = span_starts_with(name, "<") ? memrchr(name.data, '>', name.size) : NULL;
    return close && close > name.data + 1 ? span_slice(name, 1, (size_t)(close - name.data) - 1)
                                          : name;
}
