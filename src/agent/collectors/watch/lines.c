#include "agent/collectors/watch/lines.h"

#include "agent/core/given_pdbs.h"
#include "shared/image/pdb_file.h"
#include "shared/image/pdb_lines.h"
#include "shared/platform/os_process.h"

#include <limits.h>

struct search {
    struct pdb_file pdb;
    const struct module *module;
    void (*visit)(const struct found_line *found, void *context);
    void *context;
};

static void describe(uint32_t method, struct sequence_point point, void *context)
{
    const struct search *search = context;
    const struct metadata *pdb = &search->pdb.tables;
    struct found_line found = {.module = search->module,
                               .method = method,
                               .point = point,
                               .hoisted_in_scope =
                                   pdb_hoisted_locals(pdb, method, point.il_offset)};
    pdb_document_name(pdb, point.document, &found.file);
    pdb_locals(pdb, method, point.il_offset, &found.locals);
    search->visit(&found, search->context);
    buffer_free(&found.file);
    buffer_free(&found.locals);
}

bool lines_find(const struct module *module, const char *file, uint32_t line,
                void (*visit)(const struct found_line *found, void *context), void *context)
{
    if (!module->debug.portable)
        return false;
    char executable[PATH_MAX] = {0};
    os_process_executable(executable, sizeof(executable) - 1);
    struct pdb_search places = {.id = {module->debug.pdb_id, PDB_ID_SIZE},
                                .embedded = module_pdb_in_memory(module),
                                .built_at = module->debug.pdb_path,
                                .module = buffer_text(&module->path),
                                .executable = executable};
    struct search search = {.module = module, .visit = visit, .context = context};
    bool has_file = pdb_file_find(&search.pdb, &places) &&
                    pdb_find_line(&search.pdb.tables, file, line, describe, &search);
    buffer_free(&search.pdb.bytes);
    return has_file;
}
