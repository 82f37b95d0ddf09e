/*
 * Matches a METHOD from the command line, such as `Cart.Add(int, string)`, against an assembly's
 * methods.
 */
#ifndef CORSCOPE_SHARED_NAMING_METHOD_PATTERN_H
#define CORSCOPE_SHARED_NAMING_METHOD_PATTERN_H

#include "shared/image/metadata.h"
#include "shared/naming/name_parts.h"
#include "shared/naming/near_names.h"

struct method_pattern {
    struct buffer name; /* as typed, up to any parameters */
    struct buffer parameters;
    struct buffer typed;
    struct parsed_name parsed;
    _Atomic uint64_t *last_scopes; /* a cache: see method_filter.c */
};

/* `pattern` must be all zeros. Returns false if memory ran out. */
bool method_pattern_parse(struct method_pattern *pattern, const char *text);
void method_pattern_free(struct method_pattern *pattern);

/* A first test, far quicker than building the name that method_pattern_matches() needs. */
bool method_pattern_may_match(const struct method_pattern *pattern, const struct metadata *metadata,
                              uint32_t method);
bool method_pattern_matches(const struct method_pattern *pattern, const struct metadata *metadata,
                            uint32_t method, const char *name);

/* Collects advice for a pattern that matched nothing. Set `pattern`, and zero the rest. */
struct method_misses {
    const struct method_pattern *pattern;
    bool has_matched; /* the search found a match after all */
    bool is_mistaken; /* the type exists, so no assembly that loads later will match */
    struct near_names near;
    struct buffer overloads;
};

void method_misses_search(struct method_misses *misses, const struct metadata *metadata);

/* Appends any advice, as sentences after a space, and frees what `misses` holds. */
void method_misses_advise(struct method_misses *misses, struct buffer *out);

#endif
