#include "analysis/pattern.h"

#include "support/memory.h"
#include "support/text.h"

/* The whole name, or its end from a dot that is outside any brackets. */
static bool matches_qualified(const char *pattern, const char *name)
{
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool starts_part = at == name || (depth == 0 && (at[-1] == '.' || at[-1] == ':'));
        if (starts_part && text_matches(pattern, at))
            return true;
        depth += (strchr("<([", *at) != NULL) - (strchr(">)]", *at) != NULL);
    }
    return false;
}

static void remove_bracketed(char *text, char open, char close)
{
    char *out = text;
    for (int depth = 0; *text; text++) {
        depth += *text == open;
        if (depth == 0)
            *out++ = *text;
        depth -= depth > 0 && *text == close;
    }
    *out = 0;
}

bool pattern_matches(const char *pattern, const char *name)
{
    char *short_pattern = xstrdup(pattern);
    char *short_name = xstrdup(name);
    if (!strchr(name, '('))
        remove_bracketed(short_pattern, '(', ')');
    if (!strchr(pattern, '('))
        remove_bracketed(short_name, '(', ')');
    bool matches = matches_qualified(pattern, name) || matches_qualified(short_pattern, short_name);
    remove_bracketed(short_name, '<', '>');
    matches = matches || matches_qualified(short_pattern, short_name);
    free(short_pattern);
    free(short_name);
    return matches;
}
