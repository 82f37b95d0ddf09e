/* Command lines, as people name them. */
#ifndef CORSCOPE_CLI_SUPPORT_COMMAND_LINE_H
#define CORSCOPE_CLI_SUPPORT_COMMAND_LINE_H

#include "shared/base/cursor.h"

/* From NUL-separated arguments to one line. Free it. */
char *command_text(struct span arguments);

/* What a command line runs: `app` for `/usr/bin/dotnet exec bin/app.dll --flag`. Free it. */
char *program_name(const char *command);

/* Whether a name, with wildcards, is the program's or matches the whole command line. */
bool command_has_name(const char *command, const char *wanted);

#endif
