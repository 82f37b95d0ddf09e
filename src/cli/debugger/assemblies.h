/*
 * The debugged process's modules, with their metadata and PDBs. We treat a module that has a PDB as
 * the user's code.
 */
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
    struct buffer copy; /* the image, if we had to copy it from the process's memory */
    struct pe pe;
    struct metadata metadata;
    struct pdb_file pdb;
    bool may_get_pdb; /* Assembly.Load can supply a PDB just after the module loads */
    bool is_unloading;
    bool is_optimised;
    bool is_marked; /* marked as user code (Just My Code) for the runtime's stepper */
};

/* An stb_ds array, in order of loading. */
extern struct assembly **assemblies;

/* Call it during the module's load event, while the process is stopped. */
struct assembly *assemblies_add(ICorDebugModule *module);
void assemblies_remove(struct assembly *assembly);

/* For an assembly with `may_get_pdb` set. It ignores the PDB of another build. */
void assembly_give_pdb(struct assembly *assembly, struct span pdb);

/* Returns NULL if we do not know the module. */
struct assembly *assemblies_find(ICorDebugModule *module);

static inline bool assembly_is_users(const struct assembly *assembly)
{
    return assembly && assembly->pdb.bytes.size;
}

bool assembly_is_core(const struct assembly *assembly);
bool assembly_is_fsharp_core(const struct assembly *assembly);
bool assembly_is_framework(const struct assembly *assembly);

/* Tells the runtime which modules its steppers may stop in, or removes those marks. */
void assemblies_mark_users(bool marked);

/*
 * Returns a method's first statement. If the method has a state machine, the statement is in its
 * MoveNext, whose token then replaces *method.
 */
struct sequence_point assembly_first_point(const struct assembly *assembly, uint32_t *method);

#endif
