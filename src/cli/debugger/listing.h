/* Source files, wherever they are now. */
#ifndef CORSCOPE_CLI_DEBUGGER_LISTING_H
#define CORSCOPE_CLI_DEBUGGER_LISTING_H

#include "cli/debugger/assemblies.h"

/* Adds a folder under which to look for any ending of a file's path. */
void listing_add_folder(const char *folder);

/* Prints those of the lines that the file has, and returns how many. It may say why it has none. */
uint32_t listing_print(const struct assembly *assembly, uint32_t document, uint32_t first,
                       uint32_t count, bool explain);

#endif
