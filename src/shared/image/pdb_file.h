/* Finds and loads a module's portable PDB. Needs libc only. */
#ifndef CORSCOPE_SHARED_IMAGE_PDB_FILE_H
#define CORSCOPE_SHARED_IMAGE_PDB_FILE_H

#include "shared/image/pdb.h"
#include "shared/image/pe.h"
#include "shared/platform/files.h"

/* All zeros means that there is no PDB. Every lookup then comes back empty. */
struct pdb_file {
    struct buffer bytes; /* a copy, since a rebuild overwrites the file in place */
    struct metadata tables;
};

struct pdb_search {
    struct span id;
    struct span embedded; /* compressed, as an assembly embeds it, or a plain PDB */
    struct span built_at;
    const char *module;
    const char
        *executable;   /* we try its folder too, since a bundled or in-memory assembly has none */
    file_opener *open; /* NULL if the paths are our own */
    int root;
};

bool pdb_file_find(struct pdb_file *pdb, const struct pdb_search *search);

#endif
