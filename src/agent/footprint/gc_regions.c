/* The layouts are those of gcinterface.dac.h and its .def file, in the runtime's gc folder. */
#include "agent/footprint/gc_regions.h"

#include "agent/core/runtime_data.h"
#include "agent/core/sandbox.h"
#include "agent/footprint/memory_ranges.h"

/* The words of GcDacVars. From the fourth on, each is the address of a variable, or zero. */
enum {
    VERSION,
    GENERATION_SIZE,
    GENERATION_COUNT,
    GENERATION_TABLE = 6,
    MAX_GENERATION,
    EPHEMERAL_REGION = 10,
    ALLOCATED_END = 15,
    HEAP_COUNT = 22,
    HEAPS,
    INVALID_COUNT,
    HEAP_OFFSETS = 30,
    GENERATION_OFFSETS,
    BOOKKEEPING,
    TO_DECOMMIT,
    FREE_HUGE_REGIONS,
    FREE_REGIONS,
    FREEABLE_SMALL,
    FREEABLE_LARGE,
    VARIABLES
};

enum { KNOWN_MAJOR_VERSION = 2, FREE_LIST_KINDS = 3, FREE_LIST_SIZE = 56, FREE_LIST_HEAD = 40 };

/* A list that changes while we read it might never end. These are far beyond any real heap. */
enum { MAX_HEAPS = 1024, MAX_REGIONS = 1 << 20 };

struct region {
    uintptr_t allocated;
    uintptr_t committed;
    uintptr_t reserved;
    uintptr_t used;
    uintptr_t start;
    uintptr_t flags;
    uintptr_t next;
};

enum { REGION_IS_FROZEN = 1 };

/* Each server heap has these variables as fields. The number is the index among HEAP_OFFSETS. */
static const struct {
    uint8_t variable;
    uint8_t field;
} per_heap[] = {{ALLOCATED_END, 0},   {EPHEMERAL_REGION, 1}, {GENERATION_TABLE, 18},
                {FREEABLE_SMALL, 19}, {FREEABLE_LARGE, 20},  {FREE_REGIONS, 21}};

static struct {
    bool was_sought;
    const _Atomic uint64_t *variables;
    int32_t heap_offsets[22];
    struct {
        int32_t context;
        int32_t first_region;
        int32_t start; /* negative, unless the young generations share one segment */
    } in_generation;
} gc;

struct listing {
    struct buffer *ranges;
    uint64_t committed;
    uint64_t regions;
    uint64_t address_sum;
    bool failed;
    uintptr_t at[VARIABLES]; /* the variables of the current heap */
};

static int32_t read_int(uintptr_t address)
{
    int32_t number;
    return sandbox_read(address, &number, sizeof(number)) ? number : -1;
}

static void search(_Atomic uint64_t *words, size_t count, void *unused)
{
    (void)unused;
    for (_Atomic uint64_t *at = words; !gc.variables && at + VARIABLES <= words + count; at++) {
        if ((at[VERSION] & ~UINT64_C(0xff00)) == KNOWN_MAJOR_VERSION &&
            at[GENERATION_COUNT] == GC_GENERATIONS && read_int(at[MAX_GENERATION]) == 2 &&
            sandbox_read(at[GENERATION_OFFSETS], &gc.in_generation, sizeof(gc.in_generation)) &&
            (!at[HEAPS] ||
             sandbox_read(at[HEAP_OFFSETS], gc.heap_offsets, sizeof(gc.heap_offsets))))
            gc.variables = at;
    }
}

bool gc_regions_are_known(void)
{
    if (!gc.was_sought)
        runtime_data_each(search, NULL);
    gc.was_sought = true;
    return gc.variables;
}

static uintptr_t generation_field(const struct listing *listing, uint32_t generation,
                                  int32_t offset)
{
    return sandbox_read_word(listing->at[GENERATION_TABLE] +
                             generation * listing->at[GENERATION_SIZE] + (uintptr_t)offset);
}

static bool has_segments(void)
{
    return gc.in_generation.start >= 0;
}

/* New objects go to the end of this region, which has a variable of its own meanwhile. */
static uintptr_t add_ephemeral(struct listing *listing, uint32_t generation, struct region region)
{
    uintptr_t end = sandbox_read_word(listing->at[ALLOCATED_END]);
    end = end >= region.start && end <= region.committed ? end : region.allocated;
    for (; has_segments() && generation > 0; generation--) {
        uintptr_t younger = generation_field(listing, generation - 1, gc.in_generation.start);
        listing->failed |= younger < region.start || younger > end;
        memory_ranges_add(listing->ranges, generation, region.start, younger);
        region.start = younger;
    }
    memory_ranges_add(listing->ranges, generation, region.start, end);
    return end;
}

static void add_list(struct listing *listing, uintptr_t first, uint32_t part)
{
    uintptr_t ephemeral = sandbox_read_word(listing->at[EPHEMERAL_REGION]);
    struct region region;
    for (uintptr_t at = first; at && !listing->failed; at = region.next) {
        listing->failed = !sandbox_read(at, &region, sizeof(region)) ||
                          ++listing->regions > MAX_REGIONS || region.committed > region.reserved;
        if (listing->failed)
            return;
        listing->address_sum += at;
        if (region.flags & REGION_IS_FROZEN) {
            memory_ranges_add(listing->ranges, MEMORY_RUNTIME_DATA, region.start, region.committed);
            continue;
        }
        uintptr_t end = part == MEMORY_GC_FREE ? region.start : region.allocated;
        if (at == ephemeral && part != MEMORY_GC_FREE)
            end = add_ephemeral(listing, part, region);
        else
            memory_ranges_add(listing->ranges, part, region.start, end);
        memory_ranges_add(listing->ranges, MEMORY_GC_FREE, end, region.committed);
        listing->committed += region.committed > region.start ? region.committed - region.start : 0;
    }
}

static void add_free_lists(struct listing *listing, uintptr_t lists, size_t count)
{
    for (size_t i = 0; lists && i < count; i++)
        add_list(listing, sandbox_read_word(lists + i * FREE_LIST_SIZE + FREE_LIST_HEAD),
                 MEMORY_GC_FREE);
}

static void add_heap(struct listing *listing)
{
    for (uint32_t generation = has_segments() ? 2 : 0; generation < GC_GENERATIONS; generation++)
        add_list(listing, generation_field(listing, generation, gc.in_generation.first_region),
                 generation);
    add_free_lists(listing, listing->at[FREE_REGIONS], FREE_LIST_KINDS);
    add_list(listing, sandbox_read_word(listing->at[FREEABLE_SMALL]), MEMORY_GC_FREE);
    add_list(listing, sandbox_read_word(listing->at[FREEABLE_LARGE]), MEMORY_GC_FREE);
}

static void choose_server_heap(struct listing *listing, size_t index)
{
    uintptr_t heap =
        sandbox_read_word(sandbox_read_word(listing->at[HEAPS]) + index * sizeof(uintptr_t));
    listing->failed |= !heap;
    for (size_t i = 0; i < COUNT_OF(per_heap); i++) {
        int32_t offset = gc.heap_offsets[per_heap[i].field];
        listing->at[per_heap[i].variable] = offset < 0 ? 0 : heap + (uintptr_t)offset;
    }
}

/* Returns the number of heaps, or zero on failure. */
static size_t add_all(struct listing *listing)
{
    for (size_t i = 0; i < VARIABLES; i++)
        listing->at[i] = gc.variables[i];
    size_t heaps = listing->at[HEAPS] ? (size_t)read_int(listing->at[HEAP_COUNT]) : 1;
    listing->failed = heaps > MAX_HEAPS || read_int(listing->at[INVALID_COUNT]);
    for (size_t i = 0; i < heaps && !listing->failed; i++) {
        if (listing->at[HEAPS])
            choose_server_heap(listing, i);
        add_heap(listing);
    }
    add_free_lists(listing, listing->at[TO_DECOMMIT], FREE_LIST_KINDS);
    add_free_lists(listing, listing->at[FREE_HUGE_REGIONS], 1);
    /* The card table and its kin are in one block, whose second word is its size. */
    uintptr_t tables = sandbox_read_word(listing->at[BOOKKEEPING]);
    memory_ranges_add(listing->ranges, MEMORY_GC_BOOKKEEPING, tables,
                      tables + sandbox_read_word(tables + sizeof(uintptr_t)));
    return listing->failed || read_int(listing->at[INVALID_COUNT]) ? 0 : heaps;
}

/* We could miss a region that moves between lists, or meet it twice, so two passes must agree. */
struct gc_totals gc_regions_list(struct buffer *ranges)
{
    size_t size = ranges ? ranges->size : 0;
    struct listing first = {0};
    struct listing second = {.ranges = ranges};
    size_t heaps = gc_regions_are_known() && add_all(&first) ? add_all(&second) : 0;
    if (heaps && first.address_sum == second.address_sum)
        return (struct gc_totals){heaps, second.committed};
    if (ranges)
        buffer_truncate(ranges, size);
    return (struct gc_totals){0};
}
