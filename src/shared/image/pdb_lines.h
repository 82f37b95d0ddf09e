/* Finds a source line's place in a module's IL. Needs libc only. */
#ifndef CORSCOPE_SHARED_IMAGE_PDB_LINES_H
#define CORSCOPE_SHARED_IMAGE_PDB_LINES_H

#include "shared/image/pdb.h"

/*
 * Visits the line's first statement in each method that has one. A line with none stands for the
 * statement that it is part of, or else for the method's next. `file` is the end of a path.
 * Returns whether the module was built from such a file.
 */
bool pdb_find_line(const struct metadata *pdb, const char *file, uint32_t line,
                   void (*visit)(uint32_t method, struct sequence_point point, void *context),
                   void *context);

/* The first whose path ends so, after `previous`. Zero if there is none. */
uint32_t pdb_find_document(const struct metadata *pdb, const char *file, uint32_t previous);

#endif
