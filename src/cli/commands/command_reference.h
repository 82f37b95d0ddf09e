/* The command reference, docs/commands.md, which is made from the verbs' own descriptions. */
#ifndef CORSCOPE_CLI_COMMANDS_COMMAND_REFERENCE_H
#define CORSCOPE_CLI_COMMANDS_COMMAND_REFERENCE_H

#include "cli/commands/verb_spec.h"

/* Prints the page in Markdown. The list ends with NULL. */
void command_reference_print(const struct verb_spec *const *all_verbs);

#endif
