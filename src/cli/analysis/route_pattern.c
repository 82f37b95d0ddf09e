#include "cli/analysis/route_pattern.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/pattern.h"

#include <ctype.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

/* A route or a pattern, in lower case. */
struct parts {
    char *whole;
    char *method; /* empty if it has none */
    char *path;   /* without its outer slashes */
    bool is_http;
};

static char *trimmed_lower_case(const char *text)
{
    char *copy = text_lower_case(text + strspn(text, BLANKS));
    for (size_t size = strlen(copy); size && strchr(BLANKS, copy[size - 1]);)
        copy[--size] = 0;
    return copy;
}

/* The length up to the first of the `stops` that is outside braces. */
static size_t length_until(const char *text, const char *stops)
{
    size_t size = 0;
    for (int depth = 0; text[size] && (depth > 0 || !strchr(stops, text[size])); size++)
        depth += (text[size] == '{') - (text[size] == '}');
    return size;
}

static struct parts parts_of(const char *text)
{
    struct parts parts = {.whole = trimmed_lower_case(text)};
    const char *path = parts.whole;
    size_t word = strcspn(path, "/" BLANKS);
    size_t gap = strspn(path + word, BLANKS);
    parts.method = xformat("%.*s", gap ? (int)word : 0, path);
    path += gap ? word + gap : 0;
    parts.is_http = gap && *path == '/';
    if (strncmp(path, "http://", strlen("http://")) == 0 ||
        strncmp(path, "https://", strlen("https://")) == 0)
        path = strchrnul(strchr(path, '/') + 2, '/');
    path += strspn(path, "~") == 1 && path[1] == '/';
    path += strspn(path, "/");
    size_t size = length_until(path, "?#");
    while (size && path[size - 1] == '/')
        size--;
    parts.path = xformat("%.*s", (int)size, path);
    return parts;
}

static void parts_free(struct parts *parts)
{
    free(parts->whole);
    free(parts->method);
    free(parts->path);
}

static bool has_method(const struct parts *pattern, const struct parts *route)
{
    return route->is_http &&
           (!*pattern->method || wildcard_matches(pattern->method, route->method));
}

static bool is_same_name(const struct parts *pattern, const struct parts *route)
{
    size_t size = strlen(pattern->whole);
    if (*route->whole == '[' && strncmp(route->whole + 1, pattern->whole, size) == 0 &&
        strcmp(route->whole + 1 + size, "]") == 0)
        return true;
    return strcmp(pattern->whole, route->whole) == 0 ||
           (has_method(pattern, route) && strcmp(pattern->path, route->path) == 0);
}

/* A wildcard stands for requests, so `*` selects them all and nothing else. */
static bool fits_wildcards(const struct parts *pattern, const struct parts *route)
{
    return strcmp(route->whole, NO_REQUEST) != 0 &&
           (wildcard_matches(pattern->whole, route->whole) ||
            (has_method(pattern, route) && wildcard_matches(pattern->path, route->path)));
}

/* Puts `mark` in place of each parameter. The caller frees the result. */
static char *with_parameters_as(const char *path, const char *mark)
{
    struct buffer out = {0};
    for (int depth = 0; *path; path++) {
        if (depth == 0 && *path == '{')
            buffer_add_text(&out, mark);
        else if (depth == 0)
            buffer_add_byte(&out, (uint8_t)*path);
        depth += (*path == '{') - (*path == '}' && depth > 0);
    }
    return buffer_take(&out);
}

static bool has_same_shape(const struct parts *pattern, const struct parts *route)
{
    char *wanted = with_parameters_as(pattern->path, "{}");
    char *shape = with_parameters_as(route->path, "{}");
    bool is_same = has_method(pattern, route) && wildcard_matches(wanted, shape);
    free(wanted);
    free(shape);
    return is_same;
}

static bool has_constraint(const char *parameter, const char *name)
{
    for (const char *at = parameter; (at = strchr(at, ':'));) {
        at++;
        if (strcspn(at, ":?=(}") == strlen(name) && strncmp(at, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

static bool consists_of(const char *text, const char *letters)
{
    return *text && !text[strspn(text, letters)];
}

/* We know the constraints that usually tell two routes apart, and let any other pass. */
static bool meets_constraints(const char *parameter, const char *value)
{
    enum { GUID_DIGITS = 32 };
    if (has_constraint(parameter, "int") || has_constraint(parameter, "long"))
        return consists_of(value + (*value == '-'), DIGITS);
    if (has_constraint(parameter, "guid"))
        return consists_of(value, DIGITS "abcdef-") && strlen(value) >= GUID_DIGITS;
    if (has_constraint(parameter, "bool"))
        return strcmp(value, "true") == 0 || strcmp(value, "false") == 0;
    return !has_constraint(parameter, "alpha") || consists_of(value, "abcdefghijklmnopqrstuvwxyz");
}

/* Both are one segment. The value is empty if the path has ended. */
static bool fits_segment(const char *segment, const char *value)
{
    char *shape = with_parameters_as(segment, "*");
    bool fits = strcmp(shape, "*") != 0 ? *value && wildcard_matches(shape, value)
                : *value                ? meets_constraints(segment, value)
                                        : strstr(segment, "?}") || strchr(segment, '=');
    free(shape);
    return fits;
}

/* Returns the next segment, which the caller frees, and moves past it. */
static char *take_segment(const char **path)
{
    size_t size = length_until(*path, "/");
    char *segment = xformat("%.*s", (int)size, *path);
    *path += size + ((*path)[size] == '/');
    return segment;
}

static bool fits_template(const struct parts *pattern, const struct parts *route)
{
    const char *path = pattern->path;
    bool fits = has_method(pattern, route) && !strpbrk(path, "{*");
    for (const char *template = route->path; fits && *template;) {
        if (strncmp(template, "{*", 2) == 0)
            return true;
        char *segment = take_segment(&template);
        char *value = take_segment(&path);
        fits = fits_segment(segment, value);
        free(segment);
        free(value);
    }
    return fits && !*path;
}

/* A template that takes any rest of a path gets only the requests that no other one takes. */
static bool fits_closed_template(const struct parts *pattern, const struct parts *route)
{
    return !strstr(route->path, "{*") && fits_template(pattern, route);
}

static bool is_one_template(const struct parts *routes, size_t count, const bool *matches)
{
    const char *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (matches[i] && first && strcmp(first, routes[i].path) != 0)
            return false;
        first = matches[i] ? routes[i].path : first;
    }
    return true;
}

static enum route_match match_parts(const struct parts *pattern, const struct parts *routes,
                                    size_t count, bool *matches)
{
    static const struct {
        bool (*fits)(const struct parts *pattern, const struct parts *route);
        bool is_of_path;
    } readings[] = {{is_same_name, false},
                    {fits_wildcards, false},
                    {has_same_shape, false},
                    {fits_closed_template, true},
                    {fits_template, true}};
    for (size_t n = 0; n < COUNT_OF(readings); n++) {
        bool found = false;
        for (size_t i = 0; i < count; i++)
            found |= matches[i] = readings[n].fits(pattern, &routes[i]);
        if (found)
            return !readings[n].is_of_path || is_one_template(routes, count, matches)
                       ? ROUTE_MATCHES
                       : ROUTE_IS_AMBIGUOUS;
    }
    return ROUTE_MATCHES_NONE;
}

enum route_match route_pattern_match(const char *pattern, const char *const *routes, size_t count,
                                     bool *matches)
{
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= matches[i] = strcmp(pattern, routes[i]) == 0;
    if (found)
        return ROUTE_MATCHES;
    struct parts wanted = parts_of(pattern);
    struct parts *known = xcalloc(count, sizeof(*known));
    for (size_t i = 0; i < count; i++)
        known[i] = parts_of(routes[i]);
    enum route_match match = match_parts(&wanted, known, count, matches);
    for (size_t i = 0; i < count; i++)
        parts_free(&known[i]);
    free(known);
    parts_free(&wanted);
    return match;
}

/*
 * The fewest edits that turn `typed` into some stretch of `text`, since users leave the ends out.
 */
static size_t edits_within(const char *typed, const char *text)
{
    size_t size = strlen(text);
    size_t *row = xcalloc(size + 1, sizeof(*row));
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= size; i++) {
            size_t replaced = diagonal + (*typed != text[i - 1]);
            size_t skipped = (row[i] < row[i - 1] ? row[i] : row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = replaced < skipped ? replaced : skipped;
        }
    }
    size_t fewest = row[0];
    for (size_t i = 1; i <= size; i++)
        fewest = row[i] < fewest ? row[i] : fewest;
    free(row);
    return fewest;
}

size_t route_pattern_distance(const char *pattern, const char *route)
{
    struct parts wanted = parts_of(pattern);
    struct parts known = parts_of(route);
    size_t distance = edits_within(wanted.path, known.is_http ? known.path : known.whole);
    parts_free(&wanted);
    parts_free(&known);
    return distance;
}
