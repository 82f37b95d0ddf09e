#include "shared/base/pattern.h"

#include "shared/base/buffer.h"

bool wildcard_matches(const char *pattern, const char *text)
{
    /* We cannot use fnmatch(): it reads the brackets in [libc.so.6] and int[] as a set. */
    const char *after_star = NULL;
    const char *star_matched_to = text;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_matched_to = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_matched_to;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == 0;
}

/* Matches the whole name, or any suffix that follows a dot or colon outside brackets. */
static bool matches_qualified(const char *pattern, const char *name)
{
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool starts_part = at == name || (depth == 0 && (at[-1] == '.' || at[-1] == ':'));
        if (starts_part && wildcard_matches(pattern, at))
            return true;
        depth +=
            (*at == '<' || *at == '(' || *at == '[') - (*at == '>' || *at == ')' || *at == ']');
    }
    return false;
}

/* Removes the bracketed parts. If there are none, returns `text` and leaves `copy` alone. */
static const char *without_bracketed(const char *text, const char *brackets, struct buffer *copy)
{
    if (!strchr(text, brackets[0]))
        return text;
    for (int depth = 0; *text; text++) {
        depth += *text == brackets[0];
        if (depth == 0)
            buffer_add_byte(copy, (uint8_t)*text);
        depth -= depth > 0 && *text == brackets[1];
    }
    return buffer_text(copy);
}

bool pattern_matches(const char *pattern, const char *name)
{
    if (matches_qualified(pattern, name))
        return true;
    struct buffer copies[3] = {0};
    const char *short_pattern =
        strchr(name, '(') ? pattern : without_bracketed(pattern, "()", copies);
    const char *short_name =
        strchr(pattern, '(') ? name : without_bracketed(name, "()", copies + 1);
    const char *plain_name = without_bracketed(short_name, "<>", copies + 2);
    bool matches = ((short_pattern != pattern || short_name != name) &&
                    matches_qualified(short_pattern, short_name)) ||
                   (plain_name != short_name && matches_qualified(short_pattern, plain_name));
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        buffer_free(&copies[i]);
    return matches;
}
