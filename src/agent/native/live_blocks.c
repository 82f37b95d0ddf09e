#include "agent/native/live_blocks.h"

#include "agent/events/events.h"
#include "agent/events/survivals.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/format/collector_descriptor.h"
#include "shared/platform/pages.h"

/* A sweep is followed by a pause of at least this many times its cost. */
enum { PAUSE_PER_COST = 200 };

enum { MAX_BLOCKS = BLOCK_GROUPS * BLOCK_WAYS, MAX_MAPPINGS = 1 << 16 };

struct block {
    union {
        struct block_id id; /* for a block from the allocator */
        uintptr_t start;    /* for a mapping */
    };
    struct native_birth birth;
    struct alloc_site site;
    uint64_t bytes;
    uint64_t count;
    client_set told; /* the clients that know it as alive */
    bool has_site;
};

static client_set running;
static uint64_t joined_at[MAX_CLIENTS];

static struct {
    struct block *all; /* the blocks, and from MAX_BLOCKS on the mappings, sorted by address */
    uint32_t block_count;
    uint32_t mapping_count;
    uint64_t next_sweep;
} live;

static struct block *mappings(void)
{
    return live.all + MAX_BLOCKS;
}

static void write_fate(client_set set, const struct block *block, uint32_t kind, uint64_t time)
{
    if (set)
        survivals_write(
            set, block->site,
            &(struct fate){kind, 1, time, block->birth.time, block->count, block->bytes});
}

static void write_death(struct block *block)
{
    write_fate(block->told & running, block, AGGREGATE_NATIVE_DEATH, now_ns());
    block->told = 0;
}

static void find_site(struct block *block)
{
    const struct native_birth *birth = &block->birth;
    if (!block->has_site)
        block->site = alloc_site_of(&(struct aggregate_key){.thread = birth->thread,
                                                            .stack = birth->stack,
                                                            .subject = birth->function,
                                                            .labels.route = birth->route});
    block->has_site = true;
}

static void write_survival(struct block *block, uint64_t time)
{
    client_set set = 0;
    FOR_EACH_CLIENT (client, running & ~block->told)
        set |= block->birth.time >= joined_at[client->index] ? client_bit(client) : 0;
    find_site(block);
    write_fate(set, block, AGGREGATE_NATIVE_SURVIVAL, time);
    block->told |= set;
}

static void add_block(struct block_id id, const struct native_birth *birth)
{
    /* Rounding at random keeps the sums of blocks that each stand for one or two true. */
    uint64_t bytes = native_block_weight(birth->size);
    uint64_t count = (bytes + hash_u64(birth->time) % birth->size) / birth->size;
    if (live.block_count < MAX_BLOCKS)
        live.all[live.block_count++] =
            (struct block){.id = id, .birth = *birth, .bytes = bytes, .count = count};
}

/* Returns the first mapping that ends after the address, or the end of the list. */
static struct block *mapping_from(uintptr_t address)
{
    uint32_t low = 0;
    for (uint32_t high = live.mapping_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (mappings()[middle].start + mappings()[middle].bytes <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return mappings() + low;
}

static size_t size_from(const struct block *mapping)
{
    return (size_t)(mappings() + live.mapping_count - mapping) * sizeof(*mapping);
}

/* Adds a part of a mapping, or a moved one, as a new mapping with the same origin. */
static void add_mapping(struct block origin, uintptr_t start, uintptr_t end)
{
    if (start >= end)
        return;
    if (live.mapping_count == MAX_MAPPINGS) {
        event_queue_lost++;
        return;
    }
    struct block *place = mapping_from(start);
    memmove(place + 1, place, size_from(place));
    live.mapping_count++;
    *place = origin;
    place->start = start;
    place->bytes = end - start;
}

static uintptr_t end_of(uintptr_t start, uint64_t size)
{
    return (start + size + page_size() - 1) / page_size() * page_size();
}

/* Returns the first mapping that it cut, or one without bytes. */
static struct block remove_range(uintptr_t start, uintptr_t end)
{
    struct block first = {0};
    for (struct block *at; size_from(at = mapping_from(start)) && at->start < end && start < end;) {
        write_death(at);
        struct block old = *at;
        first = first.bytes ? first : old;
        memmove(at, at + 1, size_from(at + 1));
        live.mapping_count--;
        add_mapping(old, old.start, start);
        add_mapping(old, end, old.start + old.bytes);
    }
    return first;
}

void live_blocks_take_mapping(const void *new_mapping)
{
    const struct new_mapping *added = new_mapping;
    if (!running)
        return;
    struct block mapping = {.birth = added->birth, .count = 1};
    uintptr_t end = end_of(added->start, added->birth.size);
    remove_range(added->start, end);
    add_mapping(mapping, added->start, end);
}

void live_blocks_take_move(const void *moved_mapping)
{
    const struct moved_mapping *move = moved_mapping;
    if (!running)
        return;
    struct block old = remove_range(move->old_start, end_of(move->old_start, move->old_size));
    if (!move->size)
        return;
    remove_range(move->start, end_of(move->start, move->size));
    if (old.bytes)
        add_mapping(old, move->start, end_of(move->start, move->size));
}

void live_blocks_sweep(bool at_once)
{
    if (!running || (!at_once && now_ns() < live.next_sweep))
        return;
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (uint32_t i = live.block_count; i-- > 0;) {
        if (!block_table_has(live.all[i].id)) {
            write_death(&live.all[i]);
            live.all[i] = live.all[--live.block_count];
        }
    }
    uint32_t first_new = live.block_count;
    block_table_each_new(add_block);
    /* A block's stack is queued before the block is in the table, so this defines them all. */
    events_drain(false);
    uint64_t now = now_ns();
    for (uint32_t i = first_new; i < live.block_count; i++)
        write_survival(&live.all[i], now);
    for (uint32_t i = 0; i < live.mapping_count; i++)
        write_survival(&mappings()[i], now);
    live.next_sweep = now + (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * PAUSE_PER_COST;
}

#define FOR_EACH_BLOCK(each)                                               \
    for (struct block * (each) = live.block_count ? live.all : mappings(); \
         (each) < mappings() + live.mapping_count;                         \
         (each) = (each) + 1 == live.all + live.block_count ? mappings() : (each) + 1)

void live_blocks_repeat(const struct client *client, uint64_t time)
{
    FOR_EACH_BLOCK (block)
        write_fate(block->told & client_bit(client), block, AGGREGATE_EARLIER_NATIVE_SURVIVAL,
                   time);
}

void live_blocks_hold(struct definition_table *definitions)
{
    FOR_EACH_BLOCK (block)
        alloc_site_hold(block->site, definitions);
}

static const size_t list_size = (MAX_BLOCKS + MAX_MAPPINGS) * sizeof(struct block);

bool live_blocks_join(const struct client *client)
{
    if (!live.all && block_table_start())
        live.all = pages_reserve(list_size);
    if (!live.all)
        return false;
    FOR_EACH_BLOCK (block)
        block->told &= ~client_bit(client);
    joined_at[client->index] = now_ns();
    running |= client_bit(client);
    return true;
}

void live_blocks_leave(const struct client *client)
{
    running &= ~client_bit(client);
}

bool live_blocks_has_client(const struct client *client)
{
    return running & client_bit(client);
}

void live_blocks_release(void)
{
    if (running)
        return;
    block_table_stop();
    pages_release(live.all, list_size);
    memset(&live, 0, sizeof(live));
}
