/* Tells an application's own assemblies from those of its packages, by its deps.json files. */
#ifndef CORSCOPE_CLI_RECORDING_DEPENDENCIES_H
#define CORSCOPE_CLI_RECORDING_DEPENDENCIES_H

#include "shared/format/format.h"

#include <stdbool.h>

/* For one process. All zeros is an empty one. */
struct dependencies {
    struct dependency_entry {
        char
            *key; /* a folder or a bundle that has been read, or that and an assembly's file name */
        enum module_origin value;
    } * entries;
};

/* `root` is as file_open_in() takes it. */
enum module_origin dependencies_origin_of(struct dependencies *dependencies, int root,
                                          const char *assembly, const char *executable);
void dependencies_free(struct dependencies *dependencies);

#endif
