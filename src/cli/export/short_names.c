#include "cli/export/short_names.h"

#include "cli/support/memory.h"

#include <ctype.h>

enum { LONGEST_LIST = 60, DEEPEST_KEPT = 3 };

static bool is_of_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

/* Returns the length of the list of arguments that starts here, or zero if it never ends. */
static size_t list_length(const char *list)
{
    size_t depth = 0;
    for (size_t i = 0; list[i]; i++) {
        depth += list[i] == '<';
        if (list[i] == '>' && --depth == 0)
            return i + 1;
    }
    return 0;
}

/* Adds a list without namespaces, and without the lists that lie more than `levels` deep. */
static void add_list(struct buffer *out, const char *list, size_t length, size_t levels)
{
    size_t word_start = out->size;
    size_t depth = 0;
    for (const char *at = list; at < list + length; at++) {
        depth -= *at == '>';
        if (depth <= levels && *at == '.' && word_start < out->size)
            buffer_truncate(out, word_start);
        else if (depth <= levels)
            buffer_add_byte(out, (uint8_t)*at);
        if (*at == '<' && depth++ == levels)
            buffer_add_text(out, "...");
        if (!is_of_word(*at))
            word_start = out->size;
    }
}

static void add_short_list(struct buffer *out, const char *list, size_t length)
{
    size_t start = out->size;
    for (size_t levels = DEEPEST_KEPT + 1; levels-- > 0;) {
        buffer_truncate(out, start);
        add_list(out, list, length, levels);
        if (out->size - start <= LONGEST_LIST)
            return;
    }
}

char *short_names_in(const char *text)
{
    struct buffer out = {0};
    const char *at = text;
    for (size_t length; *at; at += length) {
        length = *at == '<' && at > text && is_of_word(at[-1]) ? list_length(at) : 1;
        if (!length)
            break;
        if (length > LONGEST_LIST)
            add_short_list(&out, at, length);
        else
            buffer_add(&out, at, length);
    }
    buffer_add_text(&out, at);
    return buffer_take(&out);
}
