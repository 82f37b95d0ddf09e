#include "agent/requests/open_requests.h"

#include "shared/base/buffer.h"
#include "shared/platform/pages.h"

enum { BITS = 64, BUCKETS = 16384, WAYS = 16, FIRST_CHOICES = 1024, SPANS = 2048 };

struct slot {
    _Alignas(64) _Atomic uint64_t key; /* zero while the slot is free, or is being filled */
    struct open_request request;
};

/*
 * A request's cost is mostly the pages that it touches. So the first two members are small, and we
 * take the lowest free slot.
 */
static struct table {
    _Atomic uint16_t first_choices[FIRST_CHOICES]; /* as `index`, which takes what collides here */
    _Atomic uint16_t by_span[SPANS];
    _Atomic uint64_t taken[MAX_OPEN_REQUESTS / BITS];
    _Atomic uint16_t index[BUCKETS][WAYS]; /* slots by key, from 1 */
    struct slot slots[MAX_OPEN_REQUESTS];
} * table;

static struct buffer listing;

/* A connection's requests share their places, which therefore stay in the cache. */
static _Atomic uint16_t *bucket_of(uint64_t key)
{
    return table->index[(key >> 32) % BUCKETS];
}

static _Atomic uint16_t *first_choice_of(uint64_t key)
{
    return &table->first_choices[(key >> 32) % FIRST_CHOICES];
}

static bool replace_in(_Atomic uint16_t *entry, uint16_t old, uint16_t new)
{
    return *entry == old && atomic_compare_exchange_strong(entry, &old, new);
}

static bool replace_entry(uint64_t key, uint16_t old, uint16_t new)
{
    if (replace_in(first_choice_of(key), old, new))
        return true;
    _Atomic uint16_t *bucket = bucket_of(key);
    for (int way = 0; way < WAYS; way++) {
        if (replace_in(&bucket[way], old, new))
            return true;
    }
    return false;
}

/* Returns its number from 1, or zero. */
static uint16_t take_slot(void)
{
    for (size_t word = 0; word < COUNT_OF(table->taken); word++) {
        for (uint64_t bits = table->taken[word]; ~bits;) {
            unsigned bit = (unsigned)__builtin_ctzll(~bits);
            if (atomic_compare_exchange_weak(&table->taken[word], &bits, bits | UINT64_C(1) << bit))
                return (uint16_t)(word * BITS + bit + 1);
        }
    }
    return 0;
}

static void free_slot(uint16_t number)
{
    table->taken[(number - 1) / BITS] &= ~(UINT64_C(1) << (number - 1) % BITS);
}

static void destroy_handles(const struct open_request *request)
{
    if (request->root)
        CLR(DestroyHandle, request->root);
    if (request->anchor)
        CLR(DestroyHandle, request->anchor);
}

/* A span has two places. It takes the second if the first has a request that is still open. */
static void list_by_span(uint64_t span, uint16_t number)
{
    size_t place = span % SPANS;
    uint16_t other = table->by_span[place];
    const struct slot *slot = other ? &table->slots[other - 1] : NULL;
    place ^= slot && slot->key && slot->request.span % SPANS / 2 == place / 2;
    atomic_store_explicit(&table->by_span[place], number, memory_order_relaxed);
}

bool open_requests_add(const struct open_request *request)
{
    uint16_t number = take_slot();
    if (!number || !replace_entry(request->key, 0, number)) {
        if (number)
            free_slot(number);
        destroy_handles(request);
        return false;
    }
    struct slot *slot = &table->slots[number - 1];
    slot->request = *request;
    if (request->span)
        list_by_span(request->span, number);
    atomic_store_explicit(&slot->key, request->key, memory_order_release);
    return true;
}

static uint16_t find_slot(uint64_t key)
{
    const _Atomic uint16_t *bucket = bucket_of(key);
    for (int way = -1; key && way < WAYS; way++) {
        uint16_t number = way < 0 ? *first_choice_of(key) : bucket[way];
        if (number && table->slots[number - 1].key == key)
            return number;
    }
    return 0;
}

struct open_request *open_requests_find(uint64_t key)
{
    uint16_t number = find_slot(key);
    return number ? &table->slots[number - 1].request : NULL;
}

/* The slot may go to another request at any time, so we read its key before and after. */
uint64_t open_requests_key_of_span(uint64_t span)
{
    for (size_t way = 0; span && way < 2; way++) {
        uint16_t number = table->by_span[span % SPANS ^ way];
        const struct slot *slot = number ? &table->slots[number - 1] : NULL;
        uint64_t key = slot ? slot->key : 0;
        if (key && slot->request.span == span && slot->key == key)
            return key;
    }
    return find_slot(span) ? span : 0;
}

bool open_requests_remove(uint64_t key, struct open_request *removed)
{
    uint16_t number = find_slot(key);
    struct slot *slot = number ? &table->slots[number - 1] : NULL;
    if (!slot || !atomic_compare_exchange_strong(&slot->key, &key, 0))
        return false;
    *removed = slot->request;
    replace_entry(key, number, 0);
    free_slot(number);
    destroy_handles(removed);
    return true;
}

bool open_requests_start(void)
{
    table = pages_reserve(sizeof(*table));
    return table;
}

void open_requests_stop(void)
{
    for (size_t i = 0; table && i < MAX_OPEN_REQUESTS; i++) {
        if (table->taken[i / BITS] >> i % BITS & 1)
            destroy_handles(&table->slots[i].request);
    }
    pages_release(table, sizeof(*table));
    table = NULL;
    buffer_free(&listing);
}

size_t open_requests_list(struct open_request **requests)
{
    buffer_truncate(&listing, 0);
    for (size_t word = 0; word < COUNT_OF(table->taken); word++) {
        for (uint64_t bits = table->taken[word]; bits; bits &= bits - 1) {
            const struct slot *slot = &table->slots[word * BITS + (size_t)__builtin_ctzll(bits)];
            uint64_t key = slot->key;
            struct open_request copy = slot->request;
            atomic_thread_fence(memory_order_acquire);
            if (key && slot->key == key)
                buffer_add(&listing, &copy, sizeof(copy));
        }
    }
    *requests = (void *)listing.data;
    return listing.size / sizeof(**requests);
}

/* The runtime reuses a destroyed handle, so only a request that is still open vouches for it. */
ObjectID open_request_object(struct heap_reader *reader, const struct open_request *request,
                             ObjectHandleID handle)
{
    ObjectID object = handle ? heap_peek(reader, (uintptr_t)handle) : 0;
    atomic_thread_fence(memory_order_acquire);
    return object && open_requests_find(request->key) ? object : 0;
}
