#include "agent/async/type_facts.h"

#include "agent/async/await_rules.h"
#include "agent/async/field_rules.h"
#include "shared/base/cursor.h"
#include "shared/base/idmap.h"
#include "shared/base/inlining.h"

/* An entry has a hash of its key and fact in the high bits, and its value in these. */
enum { VALUE_MASK = 0xffff, WAYS = 4, WAY_STEP = 67 };

_Atomic uint64_t *fact_cache;

/*
 * For each field, the first type that a probe found it in, and then its offset. Probes read some
 * twenty fields for each request, nearly always of the same types, and this fills few cache lines.
 */
static _Atomic uint64_t usual_offsets[FIELD_FIRST_AWAITER];

/* The facts of one type lie close together, since a walk's cost is mostly cache misses. */
static _Atomic uint64_t *entry_at(uint64_t hash, enum type_fact fact, unsigned way)
{
    return &fact_cache[(hash + fact + (uint64_t)way * WAY_STEP) % FACT_CACHE_SIZE];
}

static uint64_t tag_of(uint64_t hash, enum type_fact fact)
{
    return ((hash ^ (uint64_t)fact << 16) | UINT64_C(1) << 63) & ~(uint64_t)VALUE_MASK;
}

bool fact_cache_get(uintptr_t key, enum type_fact fact, uint32_t *value)
{
    uint64_t hash = hash_u64(key);
    uint64_t tag = tag_of(hash, fact);
    for (unsigned way = 0; way < WAYS; way++) {
        uint64_t entry = atomic_load_explicit(entry_at(hash, fact, way), memory_order_relaxed);
        *value = entry & VALUE_MASK;
        if (entry - *value == tag)
            return true;
    }
    *value = 0;
    return false;
}

void fact_cache_put(uintptr_t key, enum type_fact fact, uint32_t value)
{
    uint64_t hash = hash_u64(key);
    unsigned way = 0;
    while (way < WAYS - 1 && *entry_at(hash, fact, way))
        way++;
    *entry_at(hash, fact, way) = tag_of(hash, fact) | (value <= VALUE_MASK ? value : 0);
}

void fact_cache_clear(void)
{
    for (size_t i = 0; i < COUNT_OF(usual_offsets); i++)
        usual_offsets[i] = 0;
    /* Pages that were never written stay that way. */
    for (size_t i = 0; fact_cache && i < FACT_CACHE_SIZE; i++) {
        if (fact_cache[i])
            fact_cache[i] = 0;
    }
}

static uint32_t apply_rules(ClassID type, enum type_fact fact)
{
    return fact < FIELD_TASK_FLAGS ? field_rules_apply(type, fact) : await_rules_apply(type, fact);
}

NOT_INLINED uint32_t type_fact(struct heap_reader *reader, ClassID type, enum type_fact fact)
{
    uint32_t value = 0;
    if (!type || fact_cache_get(type, fact, &value))
        return value;
    if (method_table_is_genuine(reader, type)) {
        value = apply_rules(type, fact);
    } else {
        /* The runtime derives classes without an EEClass of their own from Continuation. */
        ClassID parent = method_table_parent(reader, type);
        if (!method_table_is_genuine(reader, parent) ||
            !field_rules_apply(parent, FIELD_RESUME_INFO)) {
            reader->met_stale_memory = true;
            return 0;
        }
        value = apply_rules(parent, fact);
    }
    fact_cache_put(type, fact, value);
    return value <= VALUE_MASK ? value : 0;
}

RARE_PATH static uint32_t unusual_fact(ClassID type, enum type_fact fact)
{
    uint32_t value = type_fact(&trusting_reader, type, fact);
    if (value && !usual_offsets[fact])
        usual_offsets[fact] = (uint64_t)type << 16 | value;
    return value;
}

static uint32_t trusted_fact(ObjectID object, enum type_fact fact)
{
    ClassID type = *(const ClassID *)object;
    uint64_t usual = atomic_load_explicit(&usual_offsets[fact], memory_order_relaxed);
    return usual >> 16 == type ? usual & VALUE_MASK : unusual_fact(type, fact);
}

uint32_t object_fact(struct heap_reader *reader, ObjectID object, enum type_fact fact)
{
    if (reader == &trusting_reader && fact < FIELD_FIRST_AWAITER)
        return object ? trusted_fact(object, fact) : 0;
    return type_fact(reader, method_table_of(reader, object), fact);
}

uintptr_t field_address(struct heap_reader *reader, ObjectID object, enum type_fact field)
{
    uint32_t offset;
    if (reader == &trusting_reader) {
        offset = object_fact(reader, object, field);
    } else {
        ClassID type = method_table_of(reader, object);
        reader->met_stale_memory |= object && !type;
        offset = type_fact(reader, type, field);
    }
    return offset ? object + offset : 0;
}

uintptr_t field_word(struct heap_reader *reader, ObjectID object, enum type_fact field)
{
    uintptr_t address = field_address(reader, object, field);
    if (address && reader == &trusting_reader)
        return *(const volatile uintptr_t *)address;
    return address ? heap_word(reader, address) : 0;
}

int32_t field_int(struct heap_reader *reader, ObjectID object, enum type_fact field)
{
    uintptr_t address = field_address(reader, object, field);
    return address ? heap_int(reader, address) : 0;
}

uint32_t string_read(struct heap_reader *reader, ObjectID string, WCHAR *out, uint32_t capacity)
{
    if (!object_fact(reader, string, FACT_IS_STRING))
        return 0;
    uint32_t length = (uint32_t)heap_peek(reader, string + LENGTH_OFFSET);
    length = length < capacity ? length : capacity;
    return heap_read(reader, string + CHARACTERS_OFFSET, out, length * sizeof(*out)) ? length : 0;
}

bool string_is(struct heap_reader *reader, ObjectID string, const WCHAR *text, uint32_t length)
{
    WCHAR units[64];
    return string_read(reader, string, units, length + 1) == length &&
           memcmp(units, text, length * sizeof(*text)) == 0;
}
