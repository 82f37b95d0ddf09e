#include "agent/requests/outgoing_calls.h"

#include "agent/async/type_facts.h"
#include "agent/core/heap_gate.h"
#include "agent/symbols/definitions.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/base/inlining.h"
#include "shared/naming/call_names.h"
#include "shared/platform/pages.h"

enum {
    MAX_OF_A_KIND = 1000,
    MAX_OF_A_HOST = 100,
    CAPACITY = 4096,
    CALL_MASK = 2 * CAPACITY - 1,
    MAX_COPIED_UNITS = 2000,
};

static struct table {
    _Atomic uint64_t hashes[CAPACITY];
    uint32_t name_ids[CAPACITY]; /* the agent's thread's */
    /* Each has most of a hash of a statement's address, and then its call. */
    _Atomic uint64_t recent[1024];
    atomic_uint of_kind[OUTGOING_HTTP + 1];
    atomic_uint of_host[1024];
    _Atomic uint64_t next_stack;
    struct entry {
        _Atomic enum outgoing_kind kind; /* zero until the name is written */
        _Atomic uint64_t stacks_spent_until;
        struct call_name name;
    } entries[CAPACITY];
} * table;

/* Returns zero if the name is new and may not be added. */
static uint16_t intern(enum outgoing_kind kind, const struct call_name *name, bool may_add)
{
    uint64_t hash = hash_bytes(kind, name->units, name->length * sizeof(*name->units)) | 1;
    for (uint64_t probe = 0; probe < CAPACITY; probe++) {
        size_t index = (hash / 2 + probe) % CAPACITY;
        uint64_t found = table->hashes[index];
        if (!found && !may_add)
            break;
        if (!found && atomic_compare_exchange_strong(&table->hashes[index], &found, hash)) {
            struct entry *entry = &table->entries[index];
            memcpy(&entry->name, name,
                   offsetof(struct call_name, units) + name->length * sizeof(*name->units));
            entry->kind = kind;
            table->of_kind[kind]++;
            found = hash;
        }
        if (found == hash)
            return (uint16_t)(index + 1);
    }
    return 0;
}

static void replace_end(struct call_name *name, uint32_t from, const char *text)
{
    for (name->length = from; *text && name->length < MAX_CALL_NAME_UNITS; text++)
        name->units[name->length++] = (uint16_t)*text;
}

/* Paths can hold names that we cannot tell from routes, so one host may not take all the room. */
NOT_INLINED static uint16_t intern_within_limits(enum outgoing_kind kind, struct call_name *name)
{
    uint16_t call = intern(kind, name, false);
    if (call)
        return call;
    uint64_t host = hash_bytes(0, name->units, name->host_end * sizeof(*name->units));
    atomic_uint *of_host = &table->of_host[host % COUNT_OF(table->of_host)];
    if (kind == OUTGOING_HTTP && *of_host >= MAX_OF_A_HOST)
        replace_end(name, name->host_end, "/[other paths]");
    else if (kind == OUTGOING_HTTP)
        ++*of_host;
    call = intern(kind, name, table->of_kind[kind] < MAX_OF_A_KIND);
    if (call)
        return call;
    replace_end(name, 0, kind == OUTGOING_SQL ? "[other statements]" : "[other hosts]");
    return intern(kind, name, true);
}

/* A string that is surely alive needs no copy. */
static struct utf16 text_of(struct heap_reader *reader, ObjectID string, WCHAR *room,
                            uint32_t capacity)
{
    if (reader != &trusting_reader)
        return (struct utf16){room, string_read(reader, string, room, capacity)};
    if (!object_fact(reader, string, FACT_IS_STRING))
        return (struct utf16){0};
    return (struct utf16){(const WCHAR *)(string + CHARACTERS_OFFSET),
                          (uint32_t)heap_peek(reader, string + LENGTH_OFFSET)};
}

/* Only the agent's thread has a reader that is not trusting, so only it uses this. */
static WCHAR copied[MAX_COPIED_UNITS];

static uint16_t call_of_command(struct heap_reader *reader, ObjectID command)
{
    ObjectID string = field_word(reader, command, FIELD_COMMAND_TEXT);
    uint64_t hash = hash_u64(hash_u64(heap_gate.state) + string);
    _Atomic uint64_t *recent = &table->recent[hash % COUNT_OF(table->recent)];
    uint64_t entry = *recent;
    if ((entry ^ hash) <= CALL_MASK)
        return entry & CALL_MASK;
    struct utf16 statement = text_of(reader, string, copied, MAX_COPIED_UNITS);
    struct call_name name;
    call_name_of_sql(statement, object_fact(reader, command, FACT_IS_MYSQL), &name);
    uint16_t call = name.length ? intern_within_limits(OUTGOING_SQL, &name) : 0;
    *recent = (hash & ~(uint64_t)CALL_MASK) | call;
    return call;
}

NOT_INLINED static uint16_t call_of_request(struct heap_reader *reader, ObjectID request)
{
    WCHAR method[16];
    ObjectID method_name =
        field_word(reader, field_word(reader, request, FIELD_REQUEST_METHOD), FIELD_TEXT);
    ObjectID url = field_word(reader, field_word(reader, request, FIELD_REQUEST_URI), FIELD_TEXT);
    if (!url)
        return 0;
    struct call_name name;
    call_name_of_http(text_of(reader, method_name, method, COUNT_OF(method)),
                      text_of(reader, url, copied, MAX_COPIED_UNITS), &name);
    return intern_within_limits(OUTGOING_HTTP, &name);
}

uint16_t outgoing_call_of(struct heap_reader *reader, ObjectID object)
{
    enum { MAX_STEPS = 3 };
    for (int step = 0; object && step < MAX_STEPS; step++) {
        if (field_address(reader, object, FIELD_COMMAND_TEXT))
            return call_of_command(reader, object);
        if (field_address(reader, object, FIELD_REQUEST_URI))
            return call_of_request(reader, object);
        object = field_word(reader, object, FIELD_CALL);
    }
    return 0;
}

/* Each call has a token bucket, kept as the time until which its tokens are spent. */
bool outgoing_call_wants_stack(uint16_t call, uint64_t now)
{
    const uint64_t interval = NS_PER_S / 5;
    const uint64_t burst = 20 * interval;
    const uint64_t interval_of_all = 2 * NS_PER_MS;
    _Atomic uint64_t *spent_until = &table->entries[call - 1].stacks_spent_until;
    uint64_t until = *spent_until;
    if (until && (until > now + burst || now < table->next_stack))
        return false;
    *spent_until = (until > now ? until : now) + interval;
    table->next_stack = now + interval_of_all;
    return true;
}

bool outgoing_calls_start(void)
{
    table = pages_reserve(sizeof(*table));
    return table;
}

void outgoing_calls_stop(void)
{
    pages_release(table, sizeof(*table));
    table = NULL;
}

enum outgoing_kind outgoing_call_kind(uint16_t call)
{
    return call ? table->entries[call - 1].kind : OUTGOING_NONE;
}

uint32_t outgoing_call_name(uint16_t call)
{
    if (!outgoing_call_kind(call))
        return 0;
    uint32_t *id = &table->name_ids[call - 1];
    if (!*id) {
        const struct call_name *name = &table->entries[call - 1].name;
        struct buffer text = {0};
        buffer_add_utf16(&text, name->units, name->length);
        *id = definitions_write_name(0, buffer_span(&text));
        buffer_free(&text);
    }
    return *id;
}

void outgoing_calls_hold(struct definition_table *definitions)
{
    for (size_t i = 0; i < CAPACITY; i++)
        definition_table_hold(definitions, DEFINITION_NAME, table->name_ids[i]);
}
