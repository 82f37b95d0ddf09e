#include "agent/footprint/linux/glibc_arenas.h"

#include "agent/core/runtime_data.h"
#include "agent/core/sandbox.h"
#include "machine.h"
#include "shared/base/buffer.h"
#include "shared/platform/os_process.h"

#include <gnu/libc-version.h>
#include <stdlib.h>

enum { WORD = sizeof(uintptr_t), MAX_ARENAS = 1 << 14 };

static struct {
    bool was_sought;
    uintptr_t main;   /* the main arena's `struct arena` */
    intptr_t offset;  /* from the start of a malloc_state to that */
    uintptr_t mapped; /* the address of the count of bytes in mapped blocks */
} glibc;

/* The last bin is never used, so its links always lead to itself. */
static bool read_arena(uintptr_t address, struct arena *arena)
{
    uintptr_t unused = arena_bin_chunk(address, ARENA_BINS - 1);
    if (!sandbox_read(address, arena, sizeof(*arena)) || arena->bins[ARENA_BINS - 1].last != unused)
        return false;
    if (glibc.offset < 0)
        memset(arena->fast_bins, 0, sizeof(arena->fast_bins));
    return arena->bins[ARENA_BINS - 1].first == unused;
}

/* Every empty bin leads to itself, but only the last is followed by a link to another arena. */
static bool is_main_arena(uintptr_t address)
{
    /* A lock and flags come first: 8 bytes before glibc 2.27, and then 16. Fast bins may be gone.
     */
    static const intptr_t offsets[] = {16, 8, 8 - ARENA_FAST_BINS * WORD};
    struct arena arena;
    struct arena next;
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        glibc.offset = offsets[i];
        if (read_arena(address, &arena) && arena.held && arena.held < arena.top &&
            arena.attached_threads <= INT32_MAX &&
            read_arena(arena.next + (uintptr_t)glibc.offset, &next))
            return true;
    }
    return false;
}

static void search_main_arena(_Atomic uint64_t *words, size_t count, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < count && !glibc.main; i++) {
        uintptr_t address = words[i] - arena_bin_chunk(0, ARENA_BINS - 1);
        if (words[i] == (uintptr_t)&words[i] - offsetof(struct malloc_chunk, next) &&
            is_main_arena(address))
            glibc.main = address;
    }
}

/* In malloc_par, that count and its maximum come just before the start of the main arena's heap. */
static void search_parameters(_Atomic uint64_t *words, size_t count, void *heap_start)
{
    for (size_t i = 2; i < count && !glibc.mapped; i++) {
        if (words[i] - *(uintptr_t *)heap_start + SMALLEST_PAGE_SIZE <
                (uintptr_t)2 * SMALLEST_PAGE_SIZE &&
            (words[i - 2] | words[i - 1]) % SMALLEST_PAGE_SIZE == 0 && words[i - 2] <= words[i - 1])
            glibc.mapped = (uintptr_t)&words[i - 2];
    }
}

static bool find_state(void)
{
    uintptr_t libc = (uintptr_t)gnu_get_libc_version;
    if (!glibc.was_sought &&
        os_process_library_of((uintptr_t)malloc) == os_process_library_of(libc))
        library_data_each(libc, search_main_arena, NULL);
    glibc.was_sought = true;
    /* This fails if the heap grows just then, so we try again at each call. */
    struct arena arena;
    if (glibc.main && !glibc.mapped && read_arena(glibc.main, &arena)) {
        uintptr_t top_size = sandbox_read_word(arena.top + WORD) & ~(uintptr_t)CHUNK_FLAGS;
        library_data_each(libc, search_parameters, &(uintptr_t){arena.top + top_size - arena.held});
    }
    return glibc.mapped;
}

size_t arenas_each(arena_visitor *visit, void *context)
{
    size_t count = 0;
    struct arena arena;
    uintptr_t address = find_state() ? glibc.main : 0;
    while (address && count < MAX_ARENAS && read_arena(address, &arena)) {
        visit(&arena, address, context);
        count++;
        address = arena.next + (uintptr_t)glibc.offset;
        address = address == glibc.main ? 0 : address;
    }
    return count;
}

uint64_t arenas_mapped_bytes(void)
{
    return glibc.mapped ? sandbox_read_word(glibc.mapped) : 0;
}
