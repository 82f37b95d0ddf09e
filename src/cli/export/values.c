#include "cli/export/values.h"

#include "cli/support/literal.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/values/encoding.h"

#include <inttypes.h>

#define ELLIPSIS "\xe2\x80\xa6"

enum { MAX_NESTING = 64 };

struct printer {
    struct cursor *c;
    struct buffer *out;
    bool json;
    unsigned nesting;
};

static void add_name(const struct printer *p, struct span name)
{
    if (p->json)
        literal_add_quoted(name, p->out);
    else
        literal_add_escaped(name, '\\', p->out);
}

/*
 * Shortens `Shop.Cart<Shop.Item>` to `Cart<Item>`. A type that is nested in a generic type keeps
 * the outer type's name, and a closure keeps its class's name.
 */
static void add_short_type(struct span name, struct buffer *out)
{
    struct buffer kept = {0};
    size_t word = 0;
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        bool is_after_generic = i > 0 && name.data[i - 1] == '>';
        bool is_before_closure = i + 1 < name.size && name.data[i + 1] == '{';
        buffer_add_byte(&kept, byte);
        if (byte == '<' || byte == ',' || byte == ' ' || byte == '(')
            word = kept.size;
        else if (byte == '.' && (is_after_generic || is_before_closure))
            word = SIZE_MAX;
        else if (byte == '.' && word != SIZE_MAX)
            buffer_truncate(&kept, word);
    }
    literal_add_escaped(buffer_span(&kept), '\\', out);
    buffer_free(&kept);
}

static void add_string(const struct printer *p)
{
    uint64_t length = cursor_uleb(p->c);
    struct span units = cursor_block(p->c);
    uint64_t left_out = length - units.size / sizeof(uint16_t);
    buffer_add_byte(p->out, '"');
    literal_add_units(units, p->out);
    buffer_add_text(p->out, p->json ? "" : "\"");
    if (left_out)
        buffer_add_format(p->out, ELLIPSIS " %s more", format_count(left_out).text);
    buffer_add_text(p->out, p->json ? "\"" : "");
}

static void add_real(const struct printer *p, bool is_double)
{
    uint64_t bits = cursor_uint(p->c, is_double ? sizeof(double) : sizeof(float));
    literal_add_real(real_of_bits(bits, is_double), is_double, p->json, p->out);
}

/* We copy the text into JSON unchanged, so we first check that it is a valid JSON number. */
static void add_decimal(const struct printer *p)
{
    enum { LONGEST = sizeof("-7.9228162514264337593543950335") - 1 };
    struct span text = cursor_block(p->c);
    struct span digits = span_from(text, span_starts_with(text, "-"));
    size_t point = 0;
    bool is_valid = digits.size > 0 && text.size <= LONGEST;
    for (size_t i = 0; is_valid && i < digits.size; i++) {
        if (digits.data[i] == '.' && !point && i > 0 && i + 1 < digits.size)
            point = i;
        else
            is_valid = digits.data[i] >= '0' && digits.data[i] <= '9';
    }
    if (is_valid && (digits.data[0] != '0' || (point ? point : digits.size) == 1))
        buffer_add_span(p->out, text);
    else
        cursor_fail(p->c);
}

static void add_value(struct printer *p);

struct key_use {
    char *key;
    unsigned value;
};

/*
 * Different keys can print the same, and a JSON reader would keep only one of them. So we number
 * the repeats.
 */
static void make_distinct(struct key_use **uses, struct buffer *key)
{
    if (!*uses) {
        sh_new_strdup(*uses);
        static const char *const own[] = {"\"$more\"", "\"$at_least\""};
        for (size_t i = 0; i < COUNT_OF(own); i++)
            shput(*uses, own[i], 1);
    }
    for (unsigned count; (count = shget(*uses, buffer_text(key)) + 1);) {
        shput(*uses, buffer_text(key), count);
        if (count == 1 || key->size == 0)
            return;
        buffer_truncate(key, key->size - 1);
        buffer_add_format(key, " (%u)\"", count);
    }
}

static void add_key(struct printer *p, struct key_use **uses)
{
    if (!p->json) {
        add_value(p);
        buffer_add_text(p->out, ": ");
        return;
    }
    struct buffer text = {0};
    struct buffer key = {0};
    bool is_text = cursor_more(p->c) && (*p->c->at == VALUE_STRING || *p->c->at == VALUE_CHAR);
    add_value(&(struct printer){p->c, is_text ? &key : &text, is_text, p->nesting});
    if (!is_text)
        literal_add_quoted(buffer_span(&text), &key);
    make_distinct(uses, &key);
    buffer_add_format(p->out, "%s:", buffer_text(&key));
    buffer_free(&text);
    buffer_free(&key);
}

static void add_member(struct printer *p, enum value_tag tag, struct key_use **uses)
{
    if (tag == VALUE_MAP) {
        add_key(p, uses);
    } else if (tag == VALUE_OBJECT) {
        if (cursor_u8(p->c) != VALUE_FIELD)
            cursor_fail(p->c);
        add_name(p, cursor_block(p->c));
        buffer_add_text(p->out, p->json ? ":" : " = ");
    }
    add_value(p);
}

static void add_cut(struct printer *p, enum value_tag tag, bool any)
{
    bool is_counted = cursor_u8(p->c) == VALUE_END;
    uint64_t left_out = cursor_uleb(p->c);
    if (!left_out && is_counted)
        return;
    buffer_add_text(p->out, !any ? "" : p->json ? "," : ", ");
    if (p->json)
        buffer_add_format(p->out, "%s\"$more\":%" PRIu64 "%s%s", tag == VALUE_LIST ? "{" : "",
                          left_out, is_counted ? "" : ",\"$at_least\":true",
                          tag == VALUE_LIST ? "}" : "");
    else if (!left_out || (!any && tag == VALUE_OBJECT))
        buffer_add_text(p->out, ELLIPSIS);
    else
        buffer_add_format(p->out, ELLIPSIS " %s%s more", is_counted ? "" : "at least ",
                          format_count(left_out).text);
}

static void add_members(struct printer *p, enum value_tag tag)
{
    const char *comma = p->json ? "," : ", ";
    bool any = tag == VALUE_OBJECT && p->json;
    if (tag == VALUE_OBJECT && !p->json) {
        add_short_type(cursor_block(p->c), p->out);
        buffer_add_byte(p->out, ' ');
    }
    buffer_add_byte(p->out, tag == VALUE_LIST ? '[' : '{');
    if (any) {
        buffer_add_text(p->out, "\"$type\":");
        literal_add_quoted(cursor_block(p->c), p->out);
    }
    struct key_use *uses = NULL;
    for (; cursor_more(p->c) && *p->c->at != VALUE_END && *p->c->at != VALUE_END_OF_MANY;
         any = true) {
        buffer_add_text(p->out, any ? comma : "");
        add_member(p, tag, &uses);
    }
    shfree(uses);
    add_cut(p, tag, any);
    buffer_add_byte(p->out, tag == VALUE_LIST ? ']' : '}');
}

static void add_char(const struct printer *p)
{
    uint8_t quote = p->json ? '"' : '\'';
    buffer_add_byte(p->out, quote);
    literal_add_character((uint16_t)cursor_uleb(p->c), quote, p->out);
    buffer_add_byte(p->out, quote);
}

static void add_value(struct printer *p)
{
    enum value_tag tag = ++p->nesting > MAX_NESTING ? VALUE_END : cursor_u8(p->c);
    if (tag == VALUE_NULL || tag == VALUE_FALSE || tag == VALUE_TRUE) {
        buffer_add_text(p->out, tag == VALUE_NULL ? "null" : tag == VALUE_TRUE ? "true" : "false");
    } else if (tag == VALUE_SIGNED) {
        buffer_add_format(p->out, "%" PRId64, cursor_sleb(p->c));
    } else if (tag == VALUE_UNSIGNED) {
        buffer_add_format(p->out, "%" PRIu64, cursor_uleb(p->c));
    } else if (tag == VALUE_FLOAT || tag == VALUE_DOUBLE) {
        add_real(p, tag == VALUE_DOUBLE);
    } else if (tag == VALUE_CHAR) {
        add_char(p);
    } else if (tag == VALUE_STRING) {
        add_string(p);
    } else if (tag == VALUE_DECIMAL) {
        add_decimal(p);
    } else if (tag == VALUE_SYMBOL) {
        add_name(p, cursor_block(p->c));
    } else if (tag == VALUE_UNKNOWN) {
        buffer_add_text(p->out, p->json ? "{\"$unknown\":" : "<");
        add_name(p, cursor_block(p->c));
        buffer_add_text(p->out, p->json ? "}" : ">");
    } else if (tag == VALUE_OBJECT || tag == VALUE_LIST || tag == VALUE_MAP) {
        add_members(p, tag);
    } else {
        cursor_fail(p->c);
    }
    p->nesting--;
}

void value_add_text(struct cursor *c, struct buffer *out)
{
    add_value(&(struct printer){c, out, false, 0});
}

void value_add_json(struct cursor *c, struct buffer *out)
{
    add_value(&(struct printer){c, out, true, 0});
}
