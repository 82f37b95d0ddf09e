#include "shared/naming/call_names.h"

#include <string.h>

/* We read no further, so that a huge statement costs no more than a long one. */
enum { MAX_READ_UNITS = 16384, DOTS = 3 };

static uint16_t unit_at(struct utf16 text, size_t at)
{
    return at < text.length ? text.units[at] : 0;
}

static bool is_digit(uint16_t unit)
{
    return unit >= '0' && unit <= '9';
}

static bool is_letter(uint16_t unit)
{
    return (unit | 0x20) >= 'a' && (unit | 0x20) <= 'z';
}

static bool is_one_of(uint16_t unit, const char *characters)
{
    return unit && unit < 0x80 && strchr(characters, unit);
}

static bool is_full(const struct call_name *name)
{
    return name->length == MAX_CALL_NAME_UNITS;
}

static void add_unit(struct call_name *name, uint16_t unit)
{
    if (!is_full(name))
        name->units[name->length++] = unit;
}

static void add_text(struct call_name *name, const char *text)
{
    while (*text)
        add_unit(name, (uint16_t)*text++);
}

static void add_part(struct call_name *name, struct utf16 text, size_t from, size_t to)
{
    for (; from < to && !is_full(name); from++)
        add_unit(name, text.units[from]);
}

static void end_with_dots(struct call_name *name)
{
    if (name->length > MAX_CALL_NAME_UNITS - DOTS)
        name->length = MAX_CALL_NAME_UNITS - DOTS;
    add_text(name, "...");
}

/* Ignores the case of letters. `ending` is in lower case. */
static bool ends_with(const struct call_name *name, const char *ending)
{
    size_t size = strlen(ending);
    for (size_t i = 0; i < size && size <= name->length; i++) {
        uint16_t unit = name->units[name->length - size + i];
        if ((is_letter(unit) ? unit | 0x20 : unit) != ending[i])
            return false;
    }
    return size <= name->length;
}

static void drop_if_last(struct call_name *name, const char *ending, size_t kept)
{
    if (ends_with(name, ending))
        name->length -= (uint32_t)(strlen(ending) - kept);
}

static bool is_of_word(uint16_t unit)
{
    return is_letter(unit) || is_digit(unit) || unit >= 0x80 || is_one_of(unit, "_$@#");
}

static size_t end_of_word(struct utf16 text, size_t at)
{
    while (is_of_word(unit_at(text, at)))
        at++;
    return at;
}

/*
 * Databases disagree on whether a backslash escapes a quote. A wrong guess would show the rest of
 * the string, so after one we take all that follows as part of it.
 */
static size_t end_of_string(struct utf16 text, size_t start, bool follows_escape_keyword)
{
    uint16_t quote = text.units[start];
    for (size_t at = start + 1; at < text.length; at++) {
        if (text.units[at] != quote)
            continue;
        if (text.units[at - 1] == '\\' && !(follows_escape_keyword && at <= start + 3))
            break;
        if (unit_at(text, ++at) != quote)
            return at;
    }
    return text.length;
}

/* PostgreSQL's $tag$ ... $tag$. Returns `start` for anything else, such as the parameter $1. */
static size_t end_of_dollar_string(struct utf16 text, size_t start)
{
    size_t last = start + 1;
    while (is_of_word(unit_at(text, last)) && text.units[last] != '$')
        last++;
    if (unit_at(text, last) != '$' || is_digit(text.units[start + 1]))
        return start;
    size_t size = last + 1 - start;
    for (size_t at = last + 1; at + size <= text.length; at++) {
        if (memcmp(text.units + at, text.units + start, size * sizeof(*text.units)) == 0)
            return at + size;
    }
    return text.length;
}

static size_t end_of_number(struct utf16 text, size_t at)
{
    for (;; at++) {
        at = end_of_word(text, at);
        bool is_exponent = at > 0 && (text.units[at - 1] | 0x20) == 'e' &&
                           is_one_of(unit_at(text, at), "+-") && is_digit(unit_at(text, at + 1));
        if (unit_at(text, at) != '.' && !is_exponent)
            return at;
    }
}

/* Returns `at` if no literal starts there. */
static size_t end_of_literal(struct utf16 text, size_t at, bool is_mysql,
                             const struct call_name *so_far)
{
    uint16_t first = text.units[at];
    uint16_t second = unit_at(text, at + 1);
    if (is_one_of(first, "NnXxEeBb") && second == '\'')
        return end_of_string(text, at + 1, ends_with(so_far, "escape "));
    if (first == '\'' || (first == '"' && is_mysql))
        return end_of_string(text, at, ends_with(so_far, "escape "));
    if (first == '$')
        return end_of_dollar_string(text, at);
    return is_digit(first) || (first == '.' && is_digit(second)) ? end_of_number(text, at) : at;
}

/* Returns `at` if neither white space nor a comment starts there. */
static size_t end_of_gap(struct utf16 text, size_t at, bool is_mysql)
{
    uint16_t first = text.units[at];
    uint16_t second = unit_at(text, at + 1);
    if ((first == '-' && second == '-') || (first == '#' && is_mysql)) {
        while (at < text.length && text.units[at] != '\n')
            at++;
    } else if (first == '/' && second == '*') {
        for (at += 4; at < text.length; at++) {
            if (text.units[at - 2] == '*' && text.units[at - 1] == '/')
                break;
        }
    } else if (first <= ' ') {
        at++;
    }
    return at < text.length ? at : text.length;
}

/* A word, a name in quotes, or else one character. */
static size_t end_of_token(struct utf16 text, size_t at)
{
    uint16_t first = text.units[at];
    if (first != '"' && first != '`')
        return is_of_word(first) ? end_of_word(text, at) : at + 1;
    while (++at < text.length && text.units[at] != first)
        continue;
    return at + (at < text.length);
}

static void add_literal(struct call_name *name)
{
    static const char *const signs[] = {" -", "(-", ",-", "=-"};
    for (size_t i = 0; i < sizeof(signs) / sizeof(*signs); i++)
        drop_if_last(name, signs[i], 1);
    add_unit(name, '?');
    drop_if_last(name, "?, ?", 1);
    drop_if_last(name, "?,?", 1);
}

void call_name_of_sql(struct utf16 statement, bool is_mysql, struct call_name *out)
{
    bool is_cut = statement.length > MAX_READ_UNITS;
    statement.length = is_cut ? MAX_READ_UNITS : statement.length;
    out->length = out->host_end = 0;
    for (size_t at = 0, end; at < statement.length && !is_full(out); at = end) {
        if ((end = end_of_gap(statement, at, is_mysql)) > at) {
            if (out->length && !ends_with(out, " "))
                add_unit(out, ' ');
        } else if ((end = end_of_literal(statement, at, is_mysql, out)) > at) {
            add_literal(out);
        } else {
            add_part(out, statement, at, end = end_of_token(statement, at));
            drop_if_last(out, "(?), (?)", 3);
            drop_if_last(out, "(?),(?)", 3);
        }
    }
    if (is_cut || is_full(out))
        end_with_dots(out);
    drop_if_last(out, " ", 0);
}

static size_t find_any(struct utf16 text, size_t from, const char *characters)
{
    while (from < text.length && !is_one_of(text.units[from], characters))
        from++;
    return from;
}

/*
 * A segment with a digit is an id, unless it looks like `v2`, `v1.0`, `oauth2` or `s3`. So is one
 * that is very long, or has characters that no programmer would put in a route.
 */
static bool is_id(struct utf16 url, size_t from, size_t to)
{
    enum { LONGEST_WORD = 40, LONGEST_WITH_DIGIT = 8 };
    size_t digits = 0;
    for (size_t at = from; at < to; at++) {
        uint16_t unit = url.units[at];
        digits += is_digit(unit);
        if (!is_digit(unit) && !is_letter(unit) && !is_one_of(unit, "-_.$"))
            return true;
    }
    if (!digits)
        return to - from > LONGEST_WORD;
    bool is_version = url.units[from] == 'v' && is_digit(unit_at(url, from + 1)) && digits <= 3;
    bool is_word =
        digits == 1 && is_digit(url.units[to - 1]) && to - from > 1 && is_letter(url.units[to - 2]);
    return to - from > LONGEST_WITH_DIGIT || !(is_version || is_word);
}

void call_name_of_http(struct utf16 method, struct utf16 url, struct call_name *out)
{
    enum { LONGEST_METHOD = 16 };
    url.length = url.length < MAX_READ_UNITS ? url.length : MAX_READ_UNITS;
    url.length = find_any(url, 0, "?#");
    size_t host = find_any(url, 0, "/");
    host += unit_at(url, host + 1) == '/' ? 2 : 0;
    size_t path = find_any(url, host, "/\\");
    for (size_t at = host; at < path; at++)
        host = url.units[at] == '@' ? at + 1 : host;
    out->length = 0;
    add_part(out, method, 0, method.length < LONGEST_METHOD ? method.length : LONGEST_METHOD);
    add_unit(out, ' ');
    add_part(out, url, host, path);
    out->host_end = out->length;
    if (path == url.length)
        add_unit(out, '/');
    for (size_t end; path < url.length; path = end) {
        end = find_any(url, path + 1, "/\\");
        add_unit(out, '/');
        if (is_id(url, path + 1, end))
            add_text(out, "{id}");
        else
            add_part(out, url, path + 1, end);
    }
    if (is_full(out))
        end_with_dots(out);
}
