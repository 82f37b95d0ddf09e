/*
 * A table of the native libraries that appear in stacks.
 *
 * A signal handler cannot read the loader's list, and a copy of the list is always out of date. So
 * the handler calls _dl_find_object(), which glibc 2.35 added for this purpose, and adds a library
 * to the table when it first sees it. We never remove entries. We read a library's unwind tables in
 * place, which is safe because its code is on the stack of the thread that reads them.
 *
 * On an older glibc, libraries_refresh() adds the libraries, and a frame in one that was loaded
 * since the last refresh is unknown.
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

/* Only tests pass false for `ask_loader`, to get the behaviour of an older glibc. */
bool libraries_start(bool ask_loader);
void libraries_refresh(void);

/*
 * Marks the library at this address as never unloaded, so walks need not check that it is still
 * there.
 */
void libraries_mark_lasting(uintptr_t address);

/* The caller must ensure that no stack walk is running. */
void libraries_stop(void);

/* The functions below are signal-safe. */
struct library *libraries_find(uintptr_t address);
struct library *libraries_add(uintptr_t bias, const char *path, struct span program_headers);

/* Returns a cursor from the address to the end of its segment. */
struct cursor library_cursor(const struct library *library, uintptr_t address);

static inline bool library_contains(const struct library *library, uintptr_t address)
{
    return address >= library->lowest && code_contains(&library->code, address);
}

#endif
