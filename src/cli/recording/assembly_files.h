/*
 * Improves the method names in a trace by reading the assemblies that it mentions, if they are
 * still on this machine. Only the IL shows which of the user's methods a method that F# or Visual
 * Basic generated belongs to: see naming/origin.h.
 */
#ifndef CORSCOPE_CLI_RECORDING_ASSEMBLY_FILES_H
#define CORSCOPE_CLI_RECORDING_ASSEMBLY_FILES_H

#include "shared/base/cursor.h"
#include "shared/base/idmap.h"

/* All zeros is an empty one. */
struct assembly_files {
    struct idmap by_module;
};

struct traced_method {
    uint64_t module; /* the nonzero id that was given to assembly_files_add() */
    uint32_t token;
    const char *type; /* both as the runtime's events spell them */
    const char *name;
};

/* Notes a module's path. The file is not read until one of its methods needs it. */
void assembly_files_add(struct assembly_files *files, uint64_t module, const char *path);

bool assembly_files_may_help(struct traced_method method);

/*
 * Returns the method's name as a frame shows it, which the caller frees. NULL if the assembly adds
 * nothing to what name_respell() gives.
 */
char *assembly_files_name(const struct assembly_files *files, struct traced_method method);

void assembly_files_free(struct assembly_files *files);

#endif
