/* Finds the IL offsets that belong to a source line. Needs libc only. */
#ifndef CORSCOPE_SHARED_IMAGE_PDB_LINES_H
#define CORSCOPE_SHARED_IMAGE_PDB_LINES_H

#include "shared/image/pdb.h"

/*
 * Calls `visit` with the line's first statement in each method that has one there. If no statement
 * starts on the line, it uses the statement that spans the line, or else the method's next
 * statement. `file` is a suffix of the path. Returns whether the module was built from such a file.
 */
bool pdb_find_line(const struct metadata *pdb, const char *file, uint32_t line,
                   void (*visit)(uint32_t method, struct sequence_point point, void *context),
                   void *context);

/* Returns the first document after `previous` whose path ends in `file`, or zero. */
uint32_t pdb_find_document(const struct metadata *pdb, const char *file, uint32_t previous);

#endif
