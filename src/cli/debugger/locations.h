/* A LOCATION as the user writes it: METHOD, FILE:LINE or LINE. */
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

/* `current_file` may be NULL. False after saying what is wrong. Free it either way. */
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

/* For one that is nowhere. Returns whether a module that loads later could have it. */
bool location_explain_absence(const struct location *location, struct buffer *out);

/* `Shop.Cart.Total at Cart.cs:42`. Free it. */
char *site_text(const struct site *site);

#endif
