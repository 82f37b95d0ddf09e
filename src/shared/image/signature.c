#include "shared/image/signature.h"

#include "shared/image/members.h"
#include <ctype.h>

enum { GENERIC = 0x10, HAS_THIS = 0x20, MAX_DEPTH = 64 };

static const char *const keywords[][2] = {
    [ELEMENT_TYPE_VOID] = {"void", "Void"},
    [ELEMENT_TYPE_BOOLEAN] = {"bool", "Boolean"},
    [ELEMENT_TYPE_CHAR] = {"char", "Char"},
    [ELEMENT_TYPE_I1] = {"sbyte", "SByte"},
    [ELEMENT_TYPE_U1] = {"byte", "Byte"},
    [ELEMENT_TYPE_I2] = {"short", "Int16"},
    [ELEMENT_TYPE_U2] = {"ushort", "UInt16"},
    [ELEMENT_TYPE_I4] = {"int", "Int32"},
    [ELEMENT_TYPE_U4] = {"uint", "UInt32"},
    [ELEMENT_TYPE_I8] = {"long", "Int64"},
    [ELEMENT_TYPE_U8] = {"ulong", "UInt64"},
    [ELEMENT_TYPE_R4] = {"float", "Single"},
    [ELEMENT_TYPE_R8] = {"double", "Double"},
    [ELEMENT_TYPE_STRING] = {"string", "String"},
    [ELEMENT_TYPE_I] = {"nint", "IntPtr"},
    [ELEMENT_TYPE_U] = {"nuint", "UIntPtr"},
    [ELEMENT_TYPE_OBJECT] = {"object", "Object"},
    [ELEMENT_TYPE_TYPEDBYREF] = {"TypedReference", "TypedReference"},
};

const char *signature_type_name(CorElementType element)
{
    return element < COUNT_OF(keywords) ? keywords[element][1] : NULL;
}

/* Consumes a type's signature, and prints the type if `out` is set. */
struct type_reader {
    struct cursor c;
    const struct metadata *metadata;
    struct buffer *out;
    unsigned depth;
};

static void put(struct type_reader *r, const char *text)
{
    if (r->out)
        buffer_add_text(r->out, text);
}

static void take_type(struct type_reader *r);

static void take_list(struct type_reader *r, uint32_t count)
{
    for (uint32_t i = 0; i < count && !r->c.failed; i++) {
        put(r, i ? "," : "");
        take_type(r);
    }
}

static struct span take_type_name(struct type_reader *r)
{
    uint32_t coded = metadata_read_unsigned(&r->c);
    if (!r->out)
        return (struct span){0};
    struct span name = metadata_any_type(r->metadata, metadata_type_token(coded)).name;
    const uint8_t *arity = name.size ? memchr(name.data, '`', name.size) : NULL;
    return arity ? span_slice(name, 0, (size_t)(arity - name.data)) : name;
}

static void take_named(struct type_reader *r, bool generic)
{
    struct span name = take_type_name(r);
    bool nullable = generic && span_is(name, "Nullable");
    if (r->out && !nullable)
        buffer_add_span(r->out, span_is(name, "Decimal") ? span_of_string("decimal") : name);
    if (generic) {
        put(r, nullable ? "" : "<");
        take_list(r, metadata_read_unsigned(&r->c));
        put(r, nullable ? "?" : ">");
    }
}

static void take_array_shape(struct type_reader *r)
{
    uint32_t rank = metadata_read_unsigned(&r->c);
    put(r, "[");
    for (uint32_t i = 1; i < rank && i < MAX_DEPTH; i++)
        put(r, ",");
    put(r, "]");
    /* Sizes, and then lower bounds. */
    for (int list = 0; list < 2; list++) {
        for (uint32_t count = metadata_read_unsigned(&r->c); count > 0 && !r->c.failed; count--)
            metadata_read_unsigned(&r->c);
    }
}

static uint8_t take_element(struct cursor *c)
{
    uint8_t element = cursor_u8(c);
    for (; element == ELEMENT_TYPE_CMOD_REQD || element == ELEMENT_TYPE_CMOD_OPT ||
           element == ELEMENT_TYPE_SENTINEL || element == ELEMENT_TYPE_PINNED;
         element = cursor_u8(c)) {
        if (element == ELEMENT_TYPE_CMOD_REQD || element == ELEMENT_TYPE_CMOD_OPT)
            metadata_read_unsigned(c);
    }
    return element;
}

static uint32_t take_method_heading(struct cursor *c)
{
    if (cursor_u8(c) & GENERIC)
        metadata_read_unsigned(c);
    return metadata_read_unsigned(c);
}

static void take_type(struct type_reader *r)
{
    uint8_t element = ++r->depth > MAX_DEPTH ? 0 : take_element(&r->c);
    if (element < COUNT_OF(keywords) && keywords[element][0]) {
        put(r, keywords[element][0]);
    } else if (element == ELEMENT_TYPE_CLASS || element == ELEMENT_TYPE_VALUETYPE) {
        take_named(r, false);
    } else if (element == ELEMENT_TYPE_GENERICINST) {
        cursor_skip(&r->c, 1);
        take_named(r, true);
    } else if (element == ELEMENT_TYPE_VAR || element == ELEMENT_TYPE_MVAR) {
        metadata_read_unsigned(&r->c);
        put(r, "T");
    } else if (element == ELEMENT_TYPE_BYREF) {
        put(r, "ref ");
        take_type(r);
    } else if (element == ELEMENT_TYPE_PTR || element == ELEMENT_TYPE_SZARRAY) {
        take_type(r);
        put(r, element == ELEMENT_TYPE_PTR ? "*" : "[]");
    } else if (element == ELEMENT_TYPE_ARRAY) {
        take_type(r);
        take_array_shape(r);
    } else if (element == ELEMENT_TYPE_FNPTR) {
        put(r, "delegate*<");
        take_list(r, take_method_heading(&r->c) + 1);
        put(r, ">");
    } else {
        cursor_fail(&r->c);
    }
    r->depth--;
}

struct span signature_take_type(struct cursor *c)
{
    struct type_reader r = {.c = *c};
    take_type(&r);
    struct span type = r.c.failed ? (struct span){0} : (struct span){c->at, c->left - r.c.left};
    *c = r.c;
    return type;
}

struct type_header signature_peek_type(struct span type)
{
    struct type_header reading = {0};
    struct cursor c = cursor_over(type);
    uint8_t element = take_element(&c);
    reading.by_reference = element == ELEMENT_TYPE_BYREF;
    element = reading.by_reference ? take_element(&c) : element;
    reading.plain = c.failed ? (struct span){0} : span_from(type, type.size - c.left - 1);
    reading.is_generic = element == ELEMENT_TYPE_GENERICINST;
    reading.element = reading.is_generic ? cursor_u8(&c) : element;
    if (reading.element == ELEMENT_TYPE_CLASS || reading.element == ELEMENT_TYPE_VALUETYPE)
        reading.token = metadata_type_token(metadata_read_unsigned(&c));
    if (reading.is_generic || element == ELEMENT_TYPE_VAR || element == ELEMENT_TYPE_MVAR)
        reading.number = metadata_read_unsigned(&c);
    reading.arguments = cursor_rest(&c);
    return reading;
}

bool signature_read_locals(struct span blob, uint32_t *count, struct span *types)
{
    struct type_reader r = {.c = cursor_over(blob)};
    bool sound = cursor_u8(&r.c) == SIGNATURE_OF_LOCALS;
    *count = metadata_read_unsigned(&r.c);
    *types = (struct span){r.c.at, r.c.left};
    take_list(&r, *count);
    types->size -= r.c.left;
    return sound && !r.c.failed;
}

bool signature_read(struct span blob, struct method_signature *signature)
{
    struct type_reader r = {.c = cursor_over(blob)};
    signature->has_this = blob.size && (blob.data[0] & HAS_THIS);
    signature->parameter_count = take_method_heading(&r.c);
    struct cursor result = r.c;
    signature->result = signature_take_type(&r.c);
    if (take_element(&result) == ELEMENT_TYPE_VOID)
        signature->result = (struct span){0};
    signature->parameters = (struct span){r.c.at, r.c.left};
    take_list(&r, signature->parameter_count);
    return !r.c.failed;
}

void signature_spell_parameters(const struct metadata *metadata,
                                const struct method_signature *signature, struct buffer *out)
{
    struct type_reader r = {cursor_over(signature->parameters), metadata, out, 0};
    put(&r, "(");
    take_list(&r, signature->parameter_count);
    put(&r, ")");
}

void signature_spell_type(const struct metadata *metadata, struct span type, struct buffer *out)
{
    take_type(&(struct type_reader){cursor_over(type), metadata, out, 0});
}

static struct span as_keyword(struct span word)
{
    if (span_is(word, "out") || span_is(word, "in"))
        return span_of_string("ref");
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (keywords[i][0] && span_is(word, keywords[i][1]))
            return span_of_string(keywords[i][0]);
    }
    return span_is(word, "Decimal") ? span_of_string("decimal") : word;
}

void signature_normalise(const char *parameters, struct buffer *out)
{
    for (const uint8_t *at = (const uint8_t *)parameters; *at;) {
        size_t size = 0;
        while (isalnum(at[size]) || at[size] == '_' || at[size] >= 0x80)
            size++;
        if (size && at[size] != '.')
            buffer_add_span(out, as_keyword((struct span){at, size}));
        else if (!size && *at != ' ' && *at != '.')
            buffer_add_byte(out, *at);
        at += size ? size : 1;
    }
}

void signature_add_unsigned(struct buffer *out, uint32_t value)
{
    int size = value < 0x80 ? 1 : value < 0x4000 ? 2 : 4;
    value |= size == 2 ? 0x8000 : size == 4 ? 0xc0000000 : 0;
    while (size-- > 0)
        buffer_add_byte(out, (uint8_t)(value >> 8 * size));
}

void signature_add_type(struct buffer *out, CorElementType element, uint32_t token)
{
    buffer_add_byte(out, (uint8_t)element);
    signature_add_unsigned(out, token_row(token) << 2 | (token >> 24 == TABLE_TYPE_REF));
}
