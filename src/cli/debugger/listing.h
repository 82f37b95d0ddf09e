/* Finds source files, which may have moved since the build, and prints their lines. */
#ifndef CORSCOPE_CLI_DEBUGGER_LISTING_H
#define CORSCOPE_CLI_DEBUGGER_LISTING_H

#include "cli/debugger/assemblies.h"

/* Adds a folder to search. We try every suffix of a source file's path under it. */
void listing_add_folder(const char *folder);

/*
 * Prints up to `count` lines from `first`, and returns how many. If it prints none and `explain` is
 * set, it tells the user why.
 */
uint32_t listing_print(const struct assembly *assembly, uint32_t document, uint32_t first,
                       uint32_t count, bool explain);

#endif
