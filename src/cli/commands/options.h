/* Parsing that the verbs share. Each function prints an error for bad input. */
#ifndef CORSCOPE_CLI_COMMANDS_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_OPTIONS_H

#include "cli/commands/time_text.h"
#include "cli/commands/verb_spec.h"

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

enum { OPTION_END = -1, OPTION_POSITIONAL = 1, OPTION_BAD = '?', OPTION_HELP = 'h' };

/*
 * Like getopt_long(), but it keeps the order of the arguments, and stops after `--` with the rest
 * at argv[optind]. When it returns OPTION_HELP, it has already printed the help.
 */
int options_next(int argc, char **argv, const struct verb_spec *verb);

bool options_time(const char *option, const char *text, uint64_t *ns);

/*
 * Parses a size such as 500MB or 1.5GiB, where both units are powers of 1,024. Unlike the others,
 * it prints no error.
 */
bool parse_size(const char *text, uint64_t *bytes);

bool options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest,
                     uint64_t *value);

/* Checks a method's name, which may have wildcards and a parameter list. */
bool options_pattern(const char *option, const char *text);

bool options_text_or_json(const char *text, bool *json);

/* Parses 5 or 5%, and stores it as a fraction. */
bool options_percentage(const char *option, const char *text, unsigned highest, double *share);

#endif
