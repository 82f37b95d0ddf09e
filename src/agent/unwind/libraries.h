/*
 * The native libraries that stacks pass through.
 *
 * The loader's list cannot be read in a signal handler, and a copy of it is always late. So the
 * handler asks _dl_find_object(), which glibc 2.35 added for this purpose, and enters a library
 * here when it first meets it. Entries are never removed. A library's unwind tables are read in
 * place, which is safe because its code is on the stack of the thread that reads them.
 *
 * On an older glibc, libraries_refresh() enters them, and a frame in a library loaded since the
 * last refresh is unknown.
 */
#ifndef CORSCOPE_AGENT_UNWIND_LIBRARIES_H
#define CORSCOPE_AGENT_UNWIND_LIBRARIES_H

#include "agent/unwind/code.h"
#include "shared/base/cursor.h"

#include <link.h>
#include <stdatomic.h>

enum { MAX_LIBRARIES = 4096, MAX_SEGMENTS = 12, MAX_BUILD_ID = 32, MAX_LIBRARY_PATH = 1024 };

struct library {
    struct code code; /* starts at the load bias, so that offsets are ELF addresses */
    uintptr_t lowest;
    uintptr_t eh_frame_header;
    struct library *next;
    struct span loaded_build_id;
    uint8_t build_id[MAX_BUILD_ID];
    atomic_uint seen_by_refresh;
    bool is_lasting; /* it is never unloaded */
    size_t segment_count;
    struct span segments[MAX_SEGMENTS];
    char path[MAX_LIBRARY_PATH]; /* empty for the executable */
};

/* glibc's struct dl_find_object, which older headers lack. */
struct found_object {
    uint64_t flags;
    const uint8_t *map_start;
    const uint8_t *map_end;
    const struct link_map *link_map;
    void *rest[8];
};

struct library_table {
    int (*find_object)(void *address, struct found_object *found);
    struct library *entries;
    atomic_uint used;
    atomic_uint refreshes;
    struct library *_Atomic buckets[256];
};

extern struct library_table library_table;

/* `ask_loader` is false only in tests of what an older glibc gets. */
bool libraries_start(bool ask_loader);
void libraries_refresh(void);

/* Spares walks from checking that the library with this address is still there. */
void libraries_mark_lasting(uintptr_t address);

/* No walk may be under way. */
void libraries_stop(void);

/* The rest is signal-safe. */
struct library *libraries_find(uintptr_t address);
struct library *libraries_enter(uintptr_t bias, const char *path, struct span program_headers);

/* Reads from an address to the end of its segment. */
struct cursor library_cursor(const struct library *library, uintptr_t address);

static inline bool library_contains(const struct library *library, uintptr_t address)
{
    return address >= library->lowest && code_contains(&library->code, address);
}

#endif
