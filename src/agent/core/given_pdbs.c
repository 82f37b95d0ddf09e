#include "agent/core/given_pdbs.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_SIZE = 48 << 20 };

struct given_pdb {
    uint32_t size;
    uint8_t bytes[];
};

void given_pdbs_read(ModuleID id)
{
    struct module *module = modules_find(id);
    uint32_t size = 0;
    if (!module || !module->debug.portable || module->given_pdb ||
        CLR(GetInMemorySymbolsLength, id, &size) != S_OK || size == 0 || size > MAX_SIZE)
        return;
    struct given_pdb *pdb = malloc(sizeof(*pdb) + size);
    struct given_pdb *none = NULL;
    /* After an attach, the module listing and the callback may both get here at once. */
    if (pdb && (CLR(ReadInMemorySymbols, id, 0, pdb->bytes, size, &pdb->size) != S_OK ||
                !atomic_compare_exchange_strong(&module->given_pdb, &none, pdb)))
        free(pdb);
}

struct span module_pdb_in_memory(const struct module *module)
{
    const struct given_pdb *pdb = module->given_pdb;
    return pdb && !module->debug.embedded_pdb.size ? (struct span){pdb->bytes, pdb->size}
                                                   : module->debug.embedded_pdb;
}
