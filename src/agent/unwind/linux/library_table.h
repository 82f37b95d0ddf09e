/*
 * The state behind libraries.h, for ELF libraries.
 *
 * A signal handler cannot read the loader's list, and a copy of the list is always out of date. So
 * the handler calls _dl_find_object(), which glibc 2.35 added for this purpose, and adds a library
 * to the table when it first sees it. With any other C library we rely on libraries_refresh().
 */
#ifndef CORSCOPE_AGENT_UNWIND_LINUX_LIBRARY_TABLE_H
#define CORSCOPE_AGENT_UNWIND_LINUX_LIBRARY_TABLE_H

#include "agent/unwind/libraries.h"

#include <link.h>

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

/* Signal-safe. */
struct library *libraries_add(uintptr_t bias, const char *path, struct span program_headers);

#endif
