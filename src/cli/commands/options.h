/* What the verbs' command lines have in common. Each function says what is wrong with bad input. */
#ifndef CORSCOPE_CLI_COMMANDS_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_OPTIONS_H

#include "cli/commands/time_text.h"
#include "cli/commands/verb_spec.h"

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

enum { OPTION_END = -1, OPTION_POSITIONAL = 1, OPTION_BAD = '?', OPTION_HELP = 'h' };

/*
 * getopt_long() that keeps the order of arguments and stops after `--`, at argv[optind].
 * It has printed the help when it returns OPTION_HELP.
 */
int options_next(int argc, char **argv, const struct verb_spec *verb);

bool options_time(const char *option, const char *text, uint64_t *ns);

/* This one says nothing. A size is 500MB or 1.5GiB; either unit is a power of 1,024. */
bool parse_size(const char *text, uint64_t *bytes);

bool options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest,
                     uint64_t *value);

/* A method's name, with wildcards and perhaps a parameter list. */
bool options_pattern(const char *option, const char *text);

bool options_text_or_json(const char *text, bool *json);

/* 5 or 5%, as a fraction. */
bool options_percentage(const char *option, const char *text, unsigned highest, double *share);

#endif
