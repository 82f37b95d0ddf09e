/* Parses a LOCATION as the user writes it (METHOD, FILE:LINE or LINE), and finds it in the IL. */
#ifndef CORSCOPE_CLI_DEBUGGER_LOCATIONS_H
#define CORSCOPE_CLI_DEBUGGER_LOCATIONS_H

#include "cli/debugger/assemblies.h"
#include "shared/naming/method_pattern.h"

struct location {
    char *typed;
    char *file; /* NULL for a method */
    uint32_t line;
    struct method_pattern pattern;
};

/*
 * `current_file` may be NULL. On failure, prints why and returns false. Free the location either
 * way.
 */
bool location_parse(struct location *location, const char *text, const char *current_file);
void location_free(struct location *location);

struct site {
    const struct assembly *assembly;
    uint32_t method;
    struct sequence_point point; /* all zeros without a PDB */
};

/* Appends to an stb_ds array. */
void location_find(const struct location *location, const struct assembly *assembly,
                   struct site **sites);
struct site *location_find_everywhere(const struct location *location);

/* Explains why a location matches nothing. Returns whether a later module could match. */
bool location_explain_absence(const struct location *location, struct buffer *out);

/* Returns text such as `Shop.Cart.Total at Cart.cs:42`. The caller frees it. */
char *site_text(const struct site *site);

#endif
