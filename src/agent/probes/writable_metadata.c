#include "agent/probes/writable_metadata.h"

#include "agent/core/sandbox.h"

#include <pthread.h>

/* These are members of CMiniMdRW. Until the tables are widened, the limits have these values. */
struct growth {
    uint32_t highest_row;
    uint32_t row_limit;
    uint32_t highest_offset;
    uint32_t offset_limit;
    uint32_t state;
};

enum { ROW_LIMIT = 0x7ff, OFFSET_LIMIT = 0x7fff, STATE_NARROW = 0, STATE_WIDENED = 2 };

/* The importer has a pointer to its tables in one of its first words. */
enum { IMPORTER_WORDS = 20, BYTES_BEFORE_TABLES = 2048 };

/* No other thread may ask for the emitter before the first has marked the tables. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct growth *find_growth(uintptr_t tables)
{
    uint8_t copy[BYTES_BEFORE_TABLES];
    struct growth growth;
    if (tables % sizeof(tables) || !sandbox_read(tables, copy, sizeof(copy)))
        return NULL;
    for (size_t at = 0; at + sizeof(growth) <= sizeof(copy); at += sizeof(uint32_t)) {
        memcpy(&growth, copy + at, sizeof(growth));
        if (!growth.highest_row && growth.row_limit == ROW_LIMIT && !growth.highest_offset &&
            growth.offset_limit == OFFSET_LIMIT && growth.state == STATE_NARROW)
            return (struct growth *)(tables + at);
    }
    return NULL;
}

/* Asking for the importer makes the tables that the emitter will use, but does not widen them. */
static void mark_as_widened(const struct module *module)
{
    IUnknown *importer = NULL;
    if (CLR(GetModuleMetaData, module->id, ofRead, &IID_IMetaDataImport, &importer) != S_OK)
        return;
    struct growth *growth = NULL;
    for (size_t i = 0; i < IMPORTER_WORDS && !growth; i++)
        growth = find_growth(sandbox_read_word((uintptr_t)importer + i * sizeof(uintptr_t)));
    /* Unless the two highest values are set as well, an addition that does not fit seems to work.
     */
    if (growth)
        *growth = (struct growth){UINT32_MAX, ROW_LIMIT, UINT32_MAX, OFFSET_LIMIT, STATE_WIDENED};
    importer->vtbl->Release(importer);
}

static IMetaDataEmit *get_emitter(const struct module *module)
{
    IUnknown *emitter = NULL;
    HRESULT status =
        CLR(GetModuleMetaData, module->id, ofRead | ofWrite, &IID_IMetaDataEmit, &emitter);
    return status == S_OK ? (IMetaDataEmit *)emitter : NULL;
}

IMetaDataEmit *writable_metadata_open(const struct module *module)
{
    pthread_mutex_lock(&lock);
    if (!module->is_writable)
        mark_as_widened(module);
    ((struct module *)module)->is_writable = true;
    pthread_mutex_unlock(&lock);
    return get_emitter(module);
}

void writable_metadata_widen(const struct module *module)
{
    IMetaDataEmit *emitter = get_emitter(module);
    if (emitter)
        emitter->vtbl->Release(emitter);
}
