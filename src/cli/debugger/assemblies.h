/* The process's modules, with their metadata and PDBs. One that has a PDB is the user's code. */
#ifndef CORSCOPE_CLI_DEBUGGER_ASSEMBLIES_H
#define CORSCOPE_CLI_DEBUGGER_ASSEMBLIES_H

#include "cli/debugger/cordebug.h"
#include "shared/image/members.h"
#include "shared/image/pdb_file.h"

struct assembly {
    ICorDebugModule *module;
    uint64_t base;
    char *name; /* of its file */
    struct span mapping;
    struct buffer copy; /* the image, if no file has it */
    struct pe pe;
    struct metadata metadata;
    struct pdb_file pdb;
    bool may_get_pdb; /* from Assembly.Load, a moment after it has loaded */
    bool is_unloading;
    bool is_optimised;
    bool is_marked; /* as the user's code, for the runtime's stepper */
};

/* An stb_ds array, in order of loading. */
extern struct assembly **assemblies;

/* While its notice holds the process. */
struct assembly *assemblies_add(ICorDebugModule *module);
void assemblies_remove(struct assembly *assembly);

/* For one that may get a PDB. That of another build is ignored. */
void assembly_give_pdb(struct assembly *assembly, struct span pdb);

/* NULL if it is not known. */
struct assembly *assemblies_find(ICorDebugModule *module);

static inline bool assembly_is_users(const struct assembly *assembly)
{
    return assembly && assembly->pdb.bytes.size;
}

bool assembly_is_core(const struct assembly *assembly);
bool assembly_is_fsharp_core(const struct assembly *assembly);
bool assembly_is_framework(const struct assembly *assembly);

/* Tells the runtime which code its steppers may stop in, or takes that back. */
void assemblies_mark_users(bool marked);

/* The first statement of a method, or of its state machine, whose token then replaces it. */
struct sequence_point assembly_first_point(const struct assembly *assembly, uint32_t *method);

#endif
