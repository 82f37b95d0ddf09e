/* Prints a verb's --help. */
#ifndef CORSCOPE_CLI_COMMANDS_HELP_H
#define CORSCOPE_CLI_COMMANDS_HELP_H

#include "cli/commands/verb_spec.h"

void help_print(const struct verb_spec *verb);

/* Returns a text such as "-o, --output FILE". The caller frees it. */
char *help_spelling(const struct option_spec *option);

#endif
