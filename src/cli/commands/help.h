/* A verb's --help. */
#ifndef CORSCOPE_CLI_COMMANDS_HELP_H
#define CORSCOPE_CLI_COMMANDS_HELP_H

#include "cli/commands/verb_spec.h"

void help_print(const struct verb_spec *verb);

/* Such as "-o, --output FILE". Free it. */
char *help_spelling(const struct option_spec *option);

#endif
