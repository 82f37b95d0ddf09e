/* Shortens generic names for a terminal. Every other format has them whole. */
#ifndef CORSCOPE_CLI_EXPORT_SHORT_NAMES_H
#define CORSCOPE_CLI_EXPORT_SHORT_NAMES_H

/*
 * Returns a copy of the text, in which each long list of type arguments has lost its namespaces,
 * and then as many of its inner lists as it takes. What is left out reads `<...>`.
 */
char *short_names_in(const char *text);

#endif
