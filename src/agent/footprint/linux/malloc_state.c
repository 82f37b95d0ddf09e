#include "agent/footprint/malloc_state.h"

#include "agent/core/sandbox.h"
#include "agent/footprint/linux/glibc_arenas.h"
#include "agent/footprint/memory_ranges.h"
#include "shared/base/clock.h"
#include "shared/platform/os_process.h"
#include "shared/platform/pages.h"

#include <gnu/libc-version.h>

/* An arena other than the main one takes its memory in aligned heaps of up to this size. */
#define HEAP_SIZE ((uintptr_t)64 << 20)

/* A smaller free block is unlikely to contain a page that malloc has given back. */
enum { LEAST_LISTED_SIZE = 16 << 10 };

enum { ATTEMPTS = 3, PAGES_AT_A_TIME = 1024 };

struct heap_header {
    uintptr_t arena;
    uintptr_t previous;
    uintptr_t size;
    uintptr_t writable_size;
};

struct listing {
    struct buffer *ranges;
    struct recorded_memory_facts *facts;
    uint64_t cpu_deadline; /* so that we get as far on a busy machine as on an idle one */
    size_t ranges_to_skip; /* the first so many are not searched for mapped blocks */
    uint64_t mapped_left;
};

static void add_held(const struct arena *arena, uintptr_t address, void *sum)
{
    (void)address;
    *(uint64_t *)sum += arena->held;
}

uint64_t malloc_held_bytes(void)
{
    uint64_t sum = 0;
    return arenas_each(add_held, &sum) ? sum + arenas_mapped_bytes() : 0;
}

static bool is_out_of_time(struct listing *listing)
{
    return listing->facts->malloc_is_partial |=
           clock_ns(CLOCK_THREAD_CPUTIME_ID) > listing->cpu_deadline;
}

static uintptr_t size_of(struct malloc_chunk chunk)
{
    return chunk.size & ~(uintptr_t)CHUNK_FLAGS;
}

static void add_heaps(const struct arena *arena, uintptr_t address, void *context)
{
    (void)address;
    struct listing *listing = context;
    struct malloc_chunk top = {0};
    sandbox_read(arena->top, &top, offsetof(struct malloc_chunk, next));
    uintptr_t end = arena->top + size_of(top);
    if (listing->facts->malloc_arenas++ == 0)
        memory_ranges_add(listing->ranges, MEMORY_MALLOC_USED, end - arena->held, end);
    struct heap_header heap;
    for (uintptr_t at = listing->facts->malloc_arenas > 1 ? arena->top & ~(HEAP_SIZE - 1) : 0;
         at && !is_out_of_time(listing) && sandbox_read(at, &heap, sizeof(heap)) &&
         heap.size <= heap.writable_size && heap.writable_size <= HEAP_SIZE;
         at = heap.previous) {
        memory_ranges_add(listing->ranges, MEMORY_MALLOC_USED, at, at + heap.writable_size);
        memory_ranges_add(listing->ranges, MEMORY_MALLOC_FREE, at + heap.size,
                          at + heap.writable_size);
    }
    memory_ranges_add(listing->ranges, MEMORY_MALLOC_FREE, arena->top, end);
}

static void add_free_block(struct listing *listing, uintptr_t address, uintptr_t size)
{
    if (size < LEAST_LISTED_SIZE)
        listing->facts->malloc_small_free += size;
    else
        memory_ranges_add(listing->ranges, MEMORY_MALLOC_FREE, address, address + size);
}

/* Returns false if the application took a block from under us, which breaks the links. */
static bool add_bin(struct listing *listing, uintptr_t bin)
{
    struct malloc_chunk chunk;
    for (uintptr_t previous = bin,
                   at = sandbox_read_word(bin + offsetof(struct malloc_chunk, next));
         at != bin && !is_out_of_time(listing); previous = at, at = chunk.next) {
        if (!sandbox_read(at, &chunk, sizeof(chunk)) || chunk.previous != previous)
            return false;
        add_free_block(listing, at, size_of(chunk));
    }
    return true;
}

/* Each fast bin has blocks of one size. Since glibc 2.32 a link is mixed with its own address. */
static void add_fast_bin(struct listing *listing, uintptr_t first, size_t bin)
{
    bool is_mixed = strverscmp(gnu_get_libc_version(), "2.32") >= 0;
    struct malloc_chunk chunk;
    for (uintptr_t at = first;
         at && !is_out_of_time(listing) && sandbox_read(at, &chunk, sizeof(chunk)) &&
         size_of(chunk) == (bin + 2) * 2 * sizeof(uintptr_t);
         at = chunk.next ^ (is_mixed ? (at + offsetof(struct malloc_chunk, next)) >> 12 : 0))
        add_free_block(listing, at, size_of(chunk));
}

static void add_free_blocks(const struct arena *arena, uintptr_t address, void *context)
{
    struct listing *listing = context;
    for (size_t bin = ARENA_BINS; bin-- > 0;) {
        size_t listed = listing->ranges->size;
        uint64_t small = listing->facts->malloc_small_free;
        bool is_whole = arena->bins[bin].first == arena_bin_chunk(address, bin);
        for (int attempt = 0; !is_whole && attempt < ATTEMPTS; attempt++) {
            buffer_truncate(listing->ranges, listed);
            listing->facts->malloc_small_free = small;
            is_whole = add_bin(listing, arena_bin_chunk(address, bin));
        }
    }
    for (size_t bin = 0; bin < ARENA_FAST_BINS; bin++)
        add_fast_bin(listing, arena->fast_bins[bin], bin);
}

/* Returns the end of the known range that this page is in, or zero. */
static uintptr_t end_of_known(const struct listing *listing, uintptr_t page)
{
    const struct recorded_memory_range *ranges = (const void *)listing->ranges->data;
    for (size_t i = 0; i < listing->ranges_to_skip; i++) {
        if (page + page_size() > ranges[i].start && page < ranges[i].start + ranges[i].size)
            return ranges[i].start + ranges[i].size;
    }
    return 0;
}

/* Returns the size of the mapped block that starts at this page, or zero. */
static uintptr_t add_if_mapped_block(struct listing *listing, uintptr_t page, uintptr_t limit)
{
    struct malloc_chunk chunk;
    if (!sandbox_read(page, &chunk, sizeof(chunk)) || chunk.previous_size ||
        chunk.size % page_size() != CHUNK_IS_MAPPED || size_of(chunk) > limit - page ||
        size_of(chunk) > listing->mapped_left)
        return 0;
    memory_ranges_add(listing->ranges, MEMORY_MALLOC_USED, page, page + size_of(chunk));
    listing->mapped_left -= size_of(chunk);
    return size_of(chunk);
}

/*
 * Nothing lists the mapped blocks, and the kernel merges adjacent mappings, so a block may start at
 * any page. We skip pages that are not in memory, since reading them would bring them in.
 */
static bool search_mapping(struct mapping mapping, void *context)
{
    struct listing *listing = context;
    size_t page = page_size();
    uint8_t resident[PAGES_AT_A_TIME];
    bool may_have_blocks = mapping.is_anonymous && mapping.is_private && mapping.is_writable;
    for (uintptr_t at = mapping.start;
         may_have_blocks && at < mapping.end && listing->mapped_left && !is_out_of_time(listing);) {
        uintptr_t first = at;
        size_t count = (mapping.end - at) / page < PAGES_AT_A_TIME ? (mapping.end - at) / page
                                                                   : PAGES_AT_A_TIME;
        uintptr_t known_end = end_of_known(listing, at);
        if (known_end) {
            at = (known_end + page - 1) / page * page;
            continue;
        }
        sandbox_find_resident(first, count, resident);
        while (at < first + count * page) {
            uintptr_t size = resident[(at - first) / page] & 1
                                 ? add_if_mapped_block(listing, at, mapping.end)
                                 : 0;
            at += size ? size : page;
        }
    }
    return true;
}

void malloc_list_ranges(struct buffer *ranges, struct recorded_memory_facts *facts,
                        uint64_t cpu_allowed_ns)
{
    uint64_t deadline = clock_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_allowed_ns;
    struct listing listing = {ranges, facts, deadline, 0, 0};
    if (!arenas_each(add_heaps, &listing))
        return;
    listing.ranges_to_skip = ranges->size / sizeof(struct recorded_memory_range);
    listing.mapped_left = arenas_mapped_bytes();
    /* This search may never find its last block, so it leaves half of the time for the rest. */
    listing.cpu_deadline = (clock_ns(CLOCK_THREAD_CPUTIME_ID) + deadline) / 2;
    os_process_each_mapping(search_mapping, &listing);
    bool lacks_blocks = facts->malloc_is_partial;
    facts->malloc_is_partial = false;
    listing.cpu_deadline = deadline;
    arenas_each(add_free_blocks, &listing);
    facts->malloc_is_partial |= lacks_blocks;
}
