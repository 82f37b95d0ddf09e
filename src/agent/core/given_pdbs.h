/* The PDBs that an application gives to Assembly.Load beside their images. No file has those. */
#ifndef CORSCOPE_AGENT_CORE_GIVEN_PDBS_H
#define CORSCOPE_AGENT_CORE_GIVEN_PDBS_H

#include "agent/core/modules.h"

/* Copies the module's, if it has been given one by now. */
void given_pdbs_read(ModuleID id);

/* The PDB in its image, which is compressed, or else the one that it was given. May be empty. */
struct span module_pdb_in_memory(const struct module *module);

#endif
