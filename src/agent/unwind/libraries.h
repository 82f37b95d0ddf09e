/*
 * A table of the native libraries that appear in stacks.
 *
 * We never remove entries. We read a library's unwind tables in place, which is safe because its
 * code is on the stack of the thread that reads them. Where a signal handler cannot ask the loader,
 * libraries_refresh() adds the libraries, and a frame in one that was loaded since the last refresh
 * is unknown.
 */
#ifndef CORSCOPE_AGENT_UNWIND_LIBRARIES_H
#define CORSCOPE_AGENT_UNWIND_LIBRARIES_H

#include "agent/unwind/code.h"
#include "shared/base/cursor.h"

#include <limits.h>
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
    bool is_permanent; /* it is never unloaded */
    size_t segment_count;
    struct span segments[MAX_SEGMENTS];
    char path[MAX_LIBRARY_PATH]; /* empty for the executable */
};

/* Only tests pass false for `ask_loader`, to get the behaviour of a loader that cannot be asked. */
bool libraries_start(bool ask_loader);
void libraries_refresh(void);

/*
 * Marks the library at this address as never unloaded, so walks need not check that it is still
 * there.
 */
void libraries_mark_permanent(uintptr_t address);

/* Calls the function while the loader can unload no library. */
void libraries_hold_during(void (*work)(void));

/* Finds the absolute path of a library whose `path` is relative or empty. */
bool library_resolve_path(const struct library *library, char resolved[PATH_MAX]);

/* The caller must ensure that no stack walk is running. */
void libraries_stop(void);

/* The functions below are signal-safe. */
struct library *libraries_find(uintptr_t address);

/* Returns a cursor from the address to the end of its segment. */
struct cursor library_cursor(const struct library *library, uintptr_t address);

static inline bool library_contains(const struct library *library, uintptr_t address)
{
    return address >= library->lowest && code_contains(&library->code, address);
}

#endif
