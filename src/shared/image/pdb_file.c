#include "shared/image/pdb_file.h"

#include "shared/base/path.h"

enum { MAX_PDB_SIZE = 256 << 20 };

static bool open_or_empty(struct pdb_file *pdb, struct span id)
{
    if (pdb_open(&pdb->tables, buffer_span(&pdb->bytes), id))
        return true;
    buffer_free(&pdb->bytes);
    *pdb = (struct pdb_file){0};
    return false;
}

static bool try_file(struct pdb_file *pdb, const struct pdb_search *search, struct span folder,
                     const char *name)
{
    struct buffer path = {0};
    buffer_add_span(&path, folder);
    buffer_add_text(&path, name);
    file_load(search->open, search->root, buffer_text(&path), MAX_PDB_SIZE, &pdb->bytes);
    buffer_free(&path);
    return open_or_empty(pdb, search->id);
}

bool pdb_file_find(struct pdb_file *pdb, const struct pdb_search *search)
{
    if (span_starts_with(search->embedded, "BSJB"))
        buffer_add_span(&pdb->bytes, search->embedded);
    else if (!pdb_inflate(search->embedded, &pdb->bytes))
        buffer_free(&pdb->bytes);
    struct buffer built_at = {0};
    buffer_add_span(&built_at, search->built_at);
    const char *name = path_base(buffer_text(&built_at));
    bool found = open_or_empty(pdb, search->id) ||
                 try_file(pdb, search, path_folder(search->module), name) ||
                 try_file(pdb, search, path_folder(search->executable), name) ||
                 try_file(pdb, search, (struct span){0}, buffer_text(&built_at));
    buffer_free(&built_at);
    return found;
}
