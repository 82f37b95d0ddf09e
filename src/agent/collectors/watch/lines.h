/* Finds a source line's place in a module's IL, by its portable PDB. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_LINES_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_LINES_H

#include "agent/core/modules.h"
#include "shared/image/pdb.h"

struct found_line {
    const struct module *module;
    mdMethodDef method;
    struct sequence_point point;
    struct buffer file;
    struct buffer locals; /* of struct pdb_local */
    uint64_t hoisted_in_scope;
};

/* Visits each place where the line has code. Returns whether the module's PDB lists the file. */
bool lines_find(const struct module *module, const char *file, uint32_t line,
                void (*visit)(const struct found_line *found, void *context), void *context);

#endif
