#include "agent/events/symbols.h"

#include "agent/naming/dynamic.h"
#include "shared/base/clock.h"
#include "shared/base/cursor.h"

struct symbol_table symbol_table;

static atomic_uint *dynamic_unloads_of(uintptr_t id)
{
    return &symbol_table.dynamic_unloads[hash_u64(id) % DYNAMIC_GENERATIONS];
}

/* The runtime reuses ids after an unload, so the count of unloads is part of the symbol. */
static uint64_t symbol_of_id(uintptr_t id)
{
    uint64_t unloads = idmap_pair(symbol_table.unloads, *dynamic_unloads_of(id));
    return hash_u64(hash_u64(id) + unloads) | 1ULL << 63;
}

static void enqueue(uint64_t symbol, enum symbol_form form, uintptr_t id, struct text text)
{
    size_t length = text.length < MAX_SYMBOL_UNITS ? text.length : MAX_SYMBOL_UNITS;
    struct queued_symbol *queued =
        ring_reserve(&symbol_table.queue, sizeof(*queued) + length * sizeof(WCHAR), 0);
    if (!queued)
        return;
    *queued = (struct queued_symbol){symbol, now_ns(), id, form, (uint32_t)length};
    if (length)
        memcpy(queued->units, text.units, length * sizeof(WCHAR));
    ring_commit(queued);
    id_cache_announce(&symbol_table.ids, symbol);
}

/* The runtime may free a dynamic method right after this callback, so we copy its name now. */
static __attribute__((noinline)) void enqueue_method(uint64_t symbol, FunctionID function)
{
    BOOL dynamic = FALSE;
    CLR(IsFunctionDynamic, function, &dynamic);
    if (!dynamic) {
        enqueue(symbol, SYMBOL_METHOD, function, (struct text){0});
        return;
    }
    WCHAR name[MAX_DYNAMIC_NAME];
    name_dynamic_method(function, name);
    enqueue(symbol, SYMBOL_TEXT, 0, text_until_nul(name, MAX_DYNAMIC_NAME));
}

uint64_t symbol_of_method(FunctionID function)
{
    uint64_t symbol = function ? symbol_of_id(function) : 0;
    if (symbol && !id_cache_has(&symbol_table.ids, symbol))
        enqueue_method(symbol, function);
    return symbol;
}

uint64_t symbol_of_definition(ModuleID module, mdMethodDef method)
{
    uint64_t symbol = hash_u64(symbol_of_id(module) + method) | 1ULL << 63;
    const WCHAR token[] = {(WCHAR)method, (WCHAR)(method >> 16)};
    if (!id_cache_has(&symbol_table.ids, symbol))
        enqueue(symbol, SYMBOL_DEFINITION, module, (struct text){token, COUNT_OF(token)});
    return symbol;
}

uint64_t symbol_of_type(ClassID type)
{
    uint64_t symbol = type ? symbol_of_id(type) : 0;
    if (symbol && !id_cache_has(&symbol_table.ids, symbol))
        enqueue(symbol, SYMBOL_TYPE, type, (struct text){0});
    return symbol;
}

uint64_t symbol_of_text(enum symbol_form form, struct text text)
{
    if (text.length == 0)
        return 0;
    size_t length = text.length < MAX_SYMBOL_UNITS ? text.length : MAX_SYMBOL_UNITS;
    uint64_t symbol = hash_bytes(form, text.units, length * sizeof(WCHAR)) | 1ULL << 63;
    if (!id_cache_has(&symbol_table.ids, symbol))
        enqueue(symbol, form, 0, text);
    return symbol;
}

void symbol_define(uint64_t symbol, struct text text)
{
    enqueue(symbol, SYMBOL_TEXT, 0, text);
}

void symbols_dynamic_method_unloading(FunctionID function)
{
    ++*dynamic_unloads_of(function);
}

void symbols_module_unloaded(void)
{
    symbol_table.unloads++;
}
