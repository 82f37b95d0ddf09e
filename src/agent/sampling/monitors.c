#include "agent/sampling/monitors.h"

#include "agent/core/heap_gate.h"
#include "agent/core/process.h"
#include "agent/core/runtime_contract.h"
#include "agent/core/sandbox.h"
#include "agent/core/threads.h"
#include "agent/naming/instance.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/platform/os_thread.h"

#include <stdatomic.h>

#define MAX_WAIT_FOR_GC_NS NS_PER_S

enum { MAX_MANAGED_IDS = 2 * MAX_THREADS, REMEMBERED_LOCKS = 256 };

/* An entry of the runtime's sync table. A free entry has no block. */
struct sync_entry {
    uintptr_t block;
    ObjectID object;
};

/* Offsets, and the addresses of two of the runtime's variables. */
static struct {
    long thread_id;
    long block_lock;
    long entry_count;
    uintptr_t entries;
    uintptr_t cache;
} layout;

static atomic_bool is_known;
static _Atomic pid_t tids[MAX_MANAGED_IDS];

/* Caches the index of each recent lock's entry, or a hash which says that it has none. */
static _Atomic uint64_t last_entries[REMEMBERED_LOCKS];

bool monitors_are_managed(void)
{
    return process_runtime_major() >= FIRST_WITH_MANAGED_MONITORS;
}

static uintptr_t plain_word(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

static void note_thread(uint32_t managed_id, pid_t tid)
{
    if (managed_id < MAX_MANAGED_IDS && tid > 0)
        tids[managed_id] = tid;
}

void monitors_thread_started(ThreadID thread, pid_t tid)
{
    if (is_known)
        note_thread(*(const uint32_t *)(thread + (uintptr_t)layout.thread_id), tid);
}

pid_t monitors_thread_of(uint64_t managed_id)
{
    return managed_id < MAX_MANAGED_IDS ? tids[managed_id] : 0;
}

static void list_threads(void)
{
    long first = contract_offset("ThreadStore", "FirstThreadLink");
    long next = contract_offset("Thread", "LinkNext");
    long os_id = contract_offset("Thread", "OSId");
    uintptr_t store = sandbox_read_word(contract_global("ThreadStore"));
    uintptr_t thread = store && first >= 0 && next >= 0 && os_id >= 0
                           ? sandbox_read_word(store + (uintptr_t)first)
                           : 0;
    for (unsigned count = 0; thread && count < MAX_MANAGED_IDS; count++) {
        note_thread((uint32_t)sandbox_read_word(thread + (uintptr_t)layout.thread_id),
                    (pid_t)sandbox_read_word(thread + (uintptr_t)os_id));
        thread = sandbox_read_word(thread + (uintptr_t)next);
    }
}

void monitors_start(void)
{
    if (!is_known) {
        layout.thread_id = contract_offset("Thread", "Id");
        layout.block_lock = contract_offset("SyncBlock", "Lock");
        layout.entry_count = contract_offset("SyncBlockCache", "FreeSyncTableIndex");
        layout.entries = contract_global("SyncTableEntries");
        layout.cache = contract_global("SyncBlockCache");
        is_known =
            layout.thread_id >= 0 && layout.block_lock >= 0 && layout.entry_count >= 0 &&
            layout.entries && layout.cache &&
            contract_offset("SyncTableEntry", "!") == sizeof(struct sync_entry) &&
            contract_offset("SyncTableEntry", "Object") == offsetof(struct sync_entry, object);
    }
    if (is_known)
        list_threads();
}

/*
 * Waiting costs nothing here: on its return to managed code, the caller would wait for the GC too.
 */
static bool enter_gate(uint64_t *gate_state)
{
    for (uint64_t deadline = now_ns() + MAX_WAIT_FOR_GC_NS; now_ns() < deadline;
         os_thread_sleep_us(50)) {
        if (heap_gate_enter(gate_state))
            return true;
    }
    return false;
}

typedef uintptr_t word_reader(uintptr_t address);

static uint32_t count_entries(word_reader *read)
{
    uintptr_t cache = read(layout.cache);
    /* The count has 32 bits. We read it as the upper half of a word, so as not to read past it. */
    return cache ? (uint32_t)(read(cache + (uintptr_t)layout.entry_count - 4) >> 32) : 0;
}

/* Returns zero if the entry is free, or no thread has waited for its object. */
static ObjectID lock_of_entry(uintptr_t entry, word_reader *read)
{
    uintptr_t block = read(entry + offsetof(struct sync_entry, block));
    uintptr_t handle = block ? read(block + (uintptr_t)layout.block_lock) : 0;
    return handle ? read(handle) : 0;
}

bool monitors_has(ObjectID lock)
{
    uint32_t count = is_known ? count_entries(sandbox_read_word) : 0;
    uintptr_t entries = sandbox_read_word(layout.entries);
    for (uint32_t i = 1; i < count; i++) {
        if (lock_of_entry(entries + i * sizeof(struct sync_entry), sandbox_read_word) == lock)
            return true;
    }
    return false;
}

struct field {
    const char *name;
    _Atomic uint64_t known[8]; /* each packs a class and the field's offset in it, or zero */
};

/* Returns zero if the object is null, or its class neither declares nor inherits the field. */
static uintptr_t read_field(ObjectID object, struct field *field)
{
    enum { OFFSET_BITS = 8, OFFSET_MASK = (1 << OFFSET_BITS) - 1 };
    if (!object)
        return 0;
    ClassID type = plain_word(object) & ~(uintptr_t)7;
    _Atomic uint64_t *place = &field->known[hash_u64(type) % COUNT_OF(field->known)];
    uint64_t known = *place;
    if (known >> OFFSET_BITS != type) {
        uint32_t offset = 0;
        for (ClassID at = type; at && !offset;) {
            offset = field_offset(at, field->name);
            if (FAILED(CLR(GetClassIDInfo2, at, NULL, NULL, &at, 0, NULL, NULL)))
                break;
        }
        *place = known = type << OFFSET_BITS | (offset <= OFFSET_MASK ? offset : 0);
    }
    return known & OFFSET_MASK ? plain_word(object + (known & OFFSET_MASK)) : 0;
}

/* Contention events identify a Lock by the native handle that its waiters sleep on. */
static uintptr_t id_of(const struct sync_entry *entry)
{
    static struct field fields[] = {{.name = "_waitEventOrCondition"},
                                    {.name = "_waitEvent"},
                                    {.name = "_waitHandle"},
                                    {.name = "handle"}};
    ObjectID held = read_field(lock_of_entry((uintptr_t)entry, plain_word), &fields[0]);
    ObjectID of_condition = read_field(held, &fields[1]);
    return read_field(read_field(of_condition ? of_condition : held, &fields[2]), &fields[3]);
}

static ClassID find_class(uintptr_t lock_id, uint64_t gate_state)
{
    /* The runtime can reuse an id for another Lock only after a GC has freed the first. */
    uint64_t absence = hash_u64(hash_u64(lock_id) + gate_state) | UINT64_C(1) << 63;
    _Atomic uint64_t *last = &last_entries[hash_u64(lock_id) % REMEMBERED_LOCKS];
    uint64_t index = *last;
    if (index == absence)
        return 0;
    /* We read the count first, since the runtime enlarges the table before it raises the count. */
    uint32_t count = count_entries(plain_word);
    const struct sync_entry *entries = (const struct sync_entry *)plain_word(layout.entries);
    if (index == 0 || index >= count || id_of(&entries[index]) != lock_id) {
        for (index = 1; index < count && id_of(&entries[index]) != lock_id;)
            index++;
    }
    *last = index < count ? index : absence;
    return index < count ? plain_word(entries[index].object) & ~(uintptr_t)7 : 0;
}

bool monitors_class_of(uintptr_t lock_id, ClassID *type)
{
    uint64_t gate_state;
    if (!is_known || !lock_id || !enter_gate(&gate_state))
        return false;
    *type = find_class(lock_id, gate_state);
    heap_gate_leave();
    return true;
}
