/* Keeps the PDBs that an application passes to Assembly.Load, since they exist in no file. */
#ifndef CORSCOPE_AGENT_CORE_GIVEN_PDBS_H
#define CORSCOPE_AGENT_CORE_GIVEN_PDBS_H

#include "agent/core/modules.h"

/* Copies the module's PDB, if the runtime has one for it by now. */
void given_pdbs_read(ModuleID id);

/* Returns the module's embedded PDB, which is compressed, or else the copy. It may be empty. */
struct span module_pdb_in_memory(const struct module *module);

#endif
