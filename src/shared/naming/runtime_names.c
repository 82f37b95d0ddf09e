#include "shared/naming/runtime_names.h"

#include "shared/naming/declared.h"
#include "shared/naming/spelling.h"

enum { MAX_DEPTH = 64 };

struct parsed_type {
    struct buffer nesting;
    struct buffer arguments;
};

static bool take(struct cursor *c, char wanted)
{
    bool found = cursor_more(c) && *c->at == (uint8_t)wanted;
    cursor_skip(c, found);
    return found;
}

static bool at_array(const struct cursor *c)
{
    return c->left >= 2 && c->at[0] == '[' && c->at[1] && strchr(",*]", c->at[1]);
}

static void add_type(struct cursor *c, unsigned depth, struct buffer *out);

/* An angle bracket at the start of a name opens a generated name, up to its matching bracket. */
static void parse_nesting(struct cursor *c, struct buffer *out)
{
    unsigned generated = 0;
    for (uint8_t previous = '+'; cursor_more(c);) {
        uint8_t byte = *c->at;
        bool opens_name = byte == '<' && (generated || previous == '+' || previous == '.');
        if (!generated && !opens_name && strchr("[]<>,*&()", byte))
            break;
        generated += (unsigned)opens_name - (byte == '>');
        bool escaped = take(c, '\\');
        previous = cursor_u8(c);
        buffer_add_byte(out, previous == '+' && !escaped ? 0 : previous);
    }
    buffer_add_byte(out, 0);
}

static void parse_type(struct cursor *c, unsigned depth, struct parsed_type *type)
{
    parse_nesting(c, &type->nesting);
    char close = take(c, '<') ? '>' : ']';
    if (close == ']' && (at_array(c) || !take(c, '[')))
        return;
    do {
        add_type(c, depth + 1, &type->arguments);
        buffer_add_byte(&type->arguments, 0);
    } while (take(c, ','));
    if (!take(c, close))
        cursor_fail(c);
}

static struct type_name name_of(const struct parsed_type *type)
{
    return (struct type_name){buffer_span(&type->nesting), buffer_span(&type->arguments)};
}

static void free_type(struct parsed_type *type)
{
    buffer_free(&type->nesting);
    buffer_free(&type->arguments);
}

/* The runtime writes a function pointer as RESULT(PARAMETERS). `out` already holds RESULT. */
static void add_function_pointer(struct cursor *c, unsigned depth, size_t start, struct buffer *out)
{
    struct buffer result = {0};
    buffer_add_span(&result, span_from(buffer_span(out), start));
    buffer_truncate(out, start);
    buffer_add_text(out, FUNCTION_POINTER);
    for (bool more = !take(c, ')'); more; more = take(c, ',') || !take(c, ')')) {
        take(c, ' ');
        size_t left = c->left;
        add_type(c, depth + 1, out);
        buffer_add_text(out, ", ");
        if (c->left == left) {
            cursor_fail(c);
            break;
        }
    }
    buffer_add_span(out, buffer_span(&result));
    buffer_add_byte(out, '>');
    buffer_free(&result);
}

static void add_suffixes(struct cursor *c, unsigned depth, size_t start, struct buffer *out)
{
    while (cursor_more(c)) {
        if (at_array(c)) {
            unsigned rank = 1;
            cursor_skip(c, 1);
            for (take(c, '*'); take(c, ',');)
                rank++;
            if (!take(c, ']'))
                cursor_fail(c);
            spell_array(rank, start, out);
        } else if (*c->at == '*' || *c->at == '&') {
            buffer_add_byte(out, cursor_u8(c));
        } else if (take(c, '(')) {
            add_function_pointer(c, depth, start, out);
        } else {
            return;
        }
    }
}

static void add_type(struct cursor *c, unsigned depth, struct buffer *out)
{
    size_t start = out->size;
    struct parsed_type type = {0};
    if (depth > MAX_DEPTH)
        cursor_fail(c);
    parse_type(c, depth, &type);
    /* __Canon stands for any reference type, and the event does not give the parameter's name. */
    if (depth > 0 && strcmp(buffer_text(&type.nesting), "System.__Canon") == 0)
        buffer_add_byte(out, 'T');
    else if (strcmp(buffer_text(&type.nesting), "FNPTR") == 0)
        buffer_add_text(out, FUNCTION_POINTER "?>");
    else
        spell_type(name_of(&type), out);
    free_type(&type);
    add_suffixes(c, depth, start, out);
}

void name_respell(struct span type_name, struct span method, struct buffer *out)
{
    size_t start = out->size;
    struct cursor c = cursor_over(type_name);
    if (method.size) {
        struct parsed_type type = {0};
        parse_type(&c, 0, &type);
        spell_method(name_of(&type), method, (struct span){0}, out);
        free_type(&type);
    } else {
        add_type(&c, 0, out);
    }
    if (c.failed || cursor_more(&c)) {
        buffer_truncate(out, start);
        buffer_add_span(out, type_name);
        buffer_add_text(out, method.size ? "." : "");
        buffer_add_span(out, method);
    }
}

bool name_respell_by_origin(const struct metadata *metadata, uint32_t token, struct span type_name,
                            struct span method, struct buffer *out)
{
    struct cursor c = cursor_over(type_name);
    struct parsed_type type = {0};
    struct buffer declared = {0};
    uint32_t owner = metadata_method_owner(metadata, token);
    parse_type(&c, 0, &type);
    declared_nesting(metadata, owner, &declared);
    bool is_named =
        !c.failed && token >> 24 == TABLE_METHOD_DEF &&
        span_equal(buffer_span(&declared), buffer_span(&type.nesting)) &&
        span_equal(metadata_method_name(metadata, token), method) &&
        origin_spell_frame(
            (struct definition){metadata, owner, token, buffer_span(&type.arguments), {0}}, out);
    buffer_free(&declared);
    free_type(&type);
    return is_named;
}

void name_from_runtime(const uint16_t *units, size_t length, struct buffer *out)
{
    size_t type_length = 0;
    while (type_length < length && units[type_length])
        type_length++;
    struct buffer type = {0};
    struct buffer method = {0};
    buffer_add_utf16(&type, units, type_length);
    if (type_length < length)
        buffer_add_utf16(&method, units + type_length + 1, length - type_length - 1);
    name_respell(buffer_span(&type), buffer_span(&method), out);
    buffer_free(&type);
    buffer_free(&method);
}
