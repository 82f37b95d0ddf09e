/*
 * Lists the methods that another process has JIT-compiled, by scanning its code from outside. We do
 * not ask the runtime for its list (the rundown, or a perf map), because it may then use a module
 * that an unload has freed, and crash. A scan cannot harm the process, but it can find false
 * matches, so we validate each one.
 */
#ifndef CORSCOPE_CLI_TARGET_JITTED_METHODS_H
#define CORSCOPE_CLI_TARGET_JITTED_METHODS_H

#include "cli/target/process_images.h"

struct jitted_method {
    struct method_body body;
    uint64_t module;
    bool is_collectible;
    char *dynamic_name; /* NULL unless it is a dynamic method */
};

/* Returns an stb_ds array, in order of address. `major` is the version of .NET. */
struct jitted_method *jitted_methods_list(struct process_images *images, unsigned major);

const struct jitted_method *jitted_methods_find(const struct jitted_method *list, uint64_t address);
void jitted_methods_free(struct jitted_method *list);

#endif
