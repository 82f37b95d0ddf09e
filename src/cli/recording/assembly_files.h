/*
 * Names from a trace, improved by the assemblies that it mentions, if they are still on this
 * machine. What F# and Visual Basic generate is tied to its method only by the IL: see
 * naming/origin.h.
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
    uint64_t module; /* any id but zero that is the same in assembly_files_add() */
    uint32_t token;
    const char *type; /* both as the runtime's events spell them */
    const char *name;
};

/* The file is read only once a method of its needs that. */
void assembly_files_add(struct assembly_files *files, uint64_t module, const char *path);

bool assembly_files_may_help(struct traced_method method);

/* As a frame, or NULL if there is nothing to add to name_respell(). Free it. */
char *assembly_files_name(const struct assembly_files *files, struct traced_method method);

void assembly_files_free(struct assembly_files *files);

#endif
