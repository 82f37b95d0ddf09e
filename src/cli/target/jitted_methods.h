/*
 * The methods that another process has JIT-compiled, found by reading its code. The runtime's own
 * listing, for the rundown or a perf map, uses modules that an unload may have freed, and crashes.
 * Reading from outside can at worst find nonsense, so all that is found is checked.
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

/* An stb_ds array, in order of address. `major` is the version of .NET. */
struct jitted_method *jitted_methods_list(struct process_images *images, unsigned major);

const struct jitted_method *jitted_methods_find(const struct jitted_method *list, uint64_t address);
void jitted_methods_free(struct jitted_method *list);

#endif
