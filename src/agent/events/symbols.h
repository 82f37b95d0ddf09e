/*
 * Names for events. A callback only computes a symbol, which is a hash, and queues the runtime's id
 * when it first sees that symbol. The agent's thread later asks the runtime for the name. Before a
 * module unloads, the unloading thread does that for all queued ids. Symbol zero means no name.
 */
#ifndef CORSCOPE_AGENT_EVENTS_SYMBOLS_H
#define CORSCOPE_AGENT_EVENTS_SYMBOLS_H

#include "agent/core/clr.h"
#include "agent/events/id_cache.h"
#include "agent/events/ring.h"

enum symbol_form {
    SYMBOL_METHOD,
    SYMBOL_DEFINITION, /* the id is a module, and the text a token */
    SYMBOL_TYPE,
    SYMBOL_TEXT,
    SYMBOL_RUNTIME_NAME, /* a type as events spell it, and perhaps a NUL and a method */
};

enum { MAX_SYMBOL_UNITS = 2048, DYNAMIC_GENERATIONS = 4096 };

struct text {
    const WCHAR *units;
    size_t length;
};

static inline struct text text_until_nul(const WCHAR *units, size_t capacity)
{
    size_t length = 0;
    while (units && length < capacity && units[length])
        length++;
    return (struct text){units, length};
}

/* None of these waits, allocates or lets a collection start. */
uint64_t symbol_of_method(FunctionID function);
uint64_t symbol_of_definition(ModuleID module, mdMethodDef method);
uint64_t symbol_of_type(ClassID type);
uint64_t symbol_of_text(enum symbol_form form, struct text text);

/* Gives a name to a symbol that the caller chose before the name was available. */
void symbol_define(uint64_t symbol, struct text text);

/* Records that the runtime may reuse this id for another method. Never waits. */
void symbols_dynamic_method_unloading(FunctionID function);

/* Call these before and after a module unloads. The first may wait. */
void symbols_name_pending(void);
void symbols_module_unloaded(void);

/* The rest is for the agent's thread. */
bool symbols_start(void);
void symbols_stop(void);

void symbols_flush(void);
void symbols_hold(struct definition_table *definitions);

/* Returns the symbol's id in the recording, and writes its record if it is new. */
uint32_t symbol_id(uint64_t symbol);

struct queued_symbol {
    uint64_t symbol;
    uint64_t time;
    uintptr_t id;
    enum symbol_form form;
    uint32_t length;
    WCHAR units[];
};

struct symbol_table {
    struct id_cache ids;
    struct ring queue;
    atomic_uint unloads;
    atomic_uint dynamic_unloads[DYNAMIC_GENERATIONS];
};

extern struct symbol_table symbol_table;

#endif
