/* Turns a process's command line into text, and into the name by which users know the program. */
#ifndef CORSCOPE_CLI_SUPPORT_COMMAND_LINE_H
#define CORSCOPE_CLI_SUPPORT_COMMAND_LINE_H

#include "shared/base/cursor.h"

/* Joins NUL-separated arguments into one line. The caller frees it. */
char *command_text(struct span arguments);

/* Returns `app` for `/usr/bin/dotnet exec bin/app.dll --flag`. The caller frees it. */
char *program_name(const char *command);

/* Whether `wanted`, which may have wildcards, matches the program's name or the whole command. */
bool command_has_name(const char *command, const char *wanted);

#endif
