#include "agent/events/loader_names.h"

#include "agent/events/symbols.h"

#include <pthread.h>

enum { MAX_NAME_UNITS = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idmap symbols;
static uint64_t last_symbol; /* far below the hashes that other symbols are */

static void define(enum loaded_kind kind, uintptr_t id, uint64_t symbol)
{
    WCHAR name[MAX_NAME_UNITS] = {0};
    AssemblyID assembly = kind == LOADED_ASSEMBLY ? id : 0;
    if (kind == LOADED_DOMAIN)
        CLR(GetAppDomainInfo, id, MAX_NAME_UNITS, NULL, name, NULL);
    else if (kind == LOADED_MODULE)
        CLR(GetModuleInfo2, id, NULL, MAX_NAME_UNITS, NULL, name, &assembly, NULL);
    if (!name[0] && assembly && assembly != PROFILER_PARENT_UNKNOWN)
        CLR(GetAssemblyInfo, assembly, MAX_NAME_UNITS, NULL, name, NULL, NULL);
    symbol_define(symbol, text_until_nul(name, MAX_NAME_UNITS));
}

uint64_t loader_symbol(enum loaded_kind kind, uintptr_t id, enum loaded_stage stage)
{
    pthread_mutex_lock(&lock);
    uint64_t symbol = stage == STAGE_COMING ? 0 : idmap_get(&symbols, id);
    if (!symbol) {
        symbol = ++last_symbol;
        idmap_put(&symbols, id, symbol);
    }
    if (stage == STAGE_GONE)
        idmap_remove(&symbols, id);
    pthread_mutex_unlock(&lock);
    if (stage == STAGE_THERE)
        define(kind, id, symbol);
    return symbol;
}

void loader_names_clear(void)
{
    idmap_free(&symbols);
}
