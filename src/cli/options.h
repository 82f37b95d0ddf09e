/* What the verbs' command lines have in common. Each function says what is wrong with bad input. */
#ifndef CORSCOPE_CLI_OPTIONS_H
#define CORSCOPE_CLI_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

enum { OPTION_END = -1, OPTION_POSITIONAL = 1, OPTION_BAD = '?' };

/*
 * getopt_long() that keeps the order of arguments and stops after `--`, at argv[optind].
 * `short_options` must begin with "-:".
 */
int options_next(int argc, char **argv, const char *short_options,
                 const struct option *long_options);

/* TIME: 30, 30s, 1.5m, 250ms, 2h, 01:30, 00:00:30, or dotnet-trace's dd:hh:mm:ss. */
bool options_time(const char *option, const char *text, uint64_t *ns);

bool options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest,
                     uint64_t *value);

bool options_text_or_json(const char *text, bool *json);

/* 5 or 5%, as a fraction. */
bool options_share(const char *option, const char *text, double *share);

#endif
