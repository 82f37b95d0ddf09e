#include "agent/events/symbols.h"

#include "agent/naming/names.h"
#include "agent/symbols/definitions.h"
#include "shared/base/clock.h"
#include "shared/naming/runtime_names.h"

#include <pthread.h>

enum { QUEUE_SIZE = 8 << 20, MAX_UNLOAD_WAIT_S = 2, MAX_REMEMBERED_TEXTS = 100000 };

/* Only the thread that holds this lock reads the queue. It must not send while it holds it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer named;
static struct buffer scratch;
static _Atomic uint64_t dead_until; /* ids queued up to this time may have been unloaded */

static struct idmap ids_by_text;

static void add_definition(const struct queued_symbol *queued, struct buffer *out)
{
    const struct module *module = modules_find(queued->id);
    if (module)
        name_definition(module, queued->units[0] | (uint32_t)queued->units[1] << 16, out);
}

static void add_name(const struct queued_symbol *queued, struct buffer *out)
{
    if (queued->id && queued->time <= dead_until)
        return;
    if (queued->form == SYMBOL_METHOD)
        name_method(queued->id, out);
    else if (queued->form == SYMBOL_DEFINITION)
        add_definition(queued, out);
    else if (queued->form == SYMBOL_TYPE)
        name_type(queued->id, out);
    else if (queued->form == SYMBOL_TEXT)
        buffer_add_utf16(out, queued->units, queued->length);
    else
        name_from_runtime(queued->units, queued->length, out);
}

static void name_one(const void *entry)
{
    const struct queued_symbol *queued = entry;
    buffer_truncate(&scratch, 0);
    add_name(queued, &scratch);
    buffer_add(&named, &queued->symbol, sizeof(queued->symbol));
    buffer_add_block(&named, buffer_span(&scratch));
}

void symbols_name_pending(void)
{
    /* The lock's holder calls the runtime, which might need a lock that our caller holds. */
    struct timespec deadline = timespec_of_ns(clock_ns(CLOCK_REALTIME));
    deadline.tv_sec += MAX_UNLOAD_WAIT_S;
    bool locked = pthread_mutex_timedlock(&lock, &deadline) == 0;
    if (!locked || !ring_drain(&symbol_table.queue, name_one))
        dead_until = now_ns();
    if (locked)
        pthread_mutex_unlock(&lock);
}

static void define(uint64_t symbol, struct span text)
{
    uint64_t text_key = hash_bytes(0, text.data, text.size) | 1;
    uint32_t id = id_cache_get(&symbol_table.ids, symbol);
    uint32_t id_of_text = (uint32_t)idmap_get(&ids_by_text, text_key);
    /* If a symbol was used before we had its name, it must keep the id that it got then. */
    if (!id && id_of_text)
        id = id_of_text;
    else if (!id || id != id_of_text)
        id = definitions_write_name(id, text);
    id_cache_put(&symbol_table.ids, symbol, id);
    if (ids_by_text.count >= MAX_REMEMBERED_TEXTS)
        idmap_free(&ids_by_text);
    idmap_put(&ids_by_text, text_key, id);
}

void symbols_flush(void)
{
    pthread_mutex_lock(&lock);
    ring_drain(&symbol_table.queue, name_one);
    struct buffer taken = named;
    named = (struct buffer){0};
    pthread_mutex_unlock(&lock);
    for (struct cursor c = cursor_over(buffer_span(&taken)); cursor_more(&c);) {
        uint64_t symbol = cursor_u64(&c);
        struct span text = cursor_block(&c);
        if (text.size)
            define(symbol, text);
    }
    buffer_free(&taken);
}

uint32_t symbol_id(uint64_t symbol)
{
    uint32_t id = id_cache_get(&symbol_table.ids, symbol);
    if (id || !symbol)
        return id;
    symbols_flush();
    id = id_cache_get(&symbol_table.ids, symbol);
    if (!id) {
        id = definitions_write_name(0, span_of_string("[unknown]"));
        id_cache_put(&symbol_table.ids, symbol, id);
    }
    return id;
}

void symbols_hold(struct definition_table *definitions)
{
    idmap_free(&ids_by_text);
    id_cache_hold(&symbol_table.ids, definitions, DEFINITION_NAME);
}

bool symbols_start(void)
{
    return id_cache_start(&symbol_table.ids) && ring_start(&symbol_table.queue, QUEUE_SIZE);
}

void symbols_stop(void)
{
    id_cache_stop(&symbol_table.ids);
    ring_stop(&symbol_table.queue);
    buffer_free(&named);
    buffer_free(&scratch);
    idmap_free(&ids_by_text);
}
