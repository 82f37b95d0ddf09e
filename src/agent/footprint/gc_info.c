/*
 * The runtime has a table of the native functions behind the core library's methods, in which each
 * name follows its function's address. The one for GC.GetMemoryInfo only copies the GC's figures
 * into the object that it is given. So any thread may call it, with plain memory as the object.
 */
#include "agent/footprint/gc_info.h"

#include "agent/core/process.h"
#include "agent/core/runtime_data.h"
#include "agent/core/sandbox.h"
#include "shared/base/buffer.h"

/* A later runtime might do more in that function, which could crash on a thread of ours. */
enum { FIRST_CHECKED_VERSION = 8, LAST_CHECKED_VERSION = 11 };

#define FUNCTION_NAME "GetMemoryInfo"

/* The words of System.GCMemoryInfoData, which has 35 in all. */
enum { AVAILABLE_BYTES = 2, FRAGMENTED_BYTES = 5, ROOM_FOR_OBJECT = 128 };
enum { ANY_COLLECTION = 0 };

struct search {
    uintptr_t function;
    size_t count;
};

static bool is_near(uintptr_t address, uintptr_t other)
{
    enum { LARGEST_LIBRARY = 64 << 20 };
    return address - other + LARGEST_LIBRARY < 2 * (uintptr_t)LARGEST_LIBRARY;
}

/* An entry is a word of flags, the function and its name. */
static void search_table(_Atomic uint64_t *words, size_t count, void *context)
{
    struct search *search = context;
    for (size_t i = 2; i < count; i++) {
        char name[sizeof(FUNCTION_NAME)];
        if (is_near(words[i], (uintptr_t)words) && is_near(words[i - 1], (uintptr_t)words) &&
            !is_near(words[i - 2], (uintptr_t)words) &&
            sandbox_read(words[i], name, sizeof(name)) &&
            memcmp(name, FUNCTION_NAME, sizeof(name)) == 0) {
            search->function = words[i - 1];
            search->count++;
        }
    }
}

struct gc_info gc_info_read(void)
{
    unsigned version = process_runtime_major();
    struct search search = {0};
    if (version >= FIRST_CHECKED_VERSION && version <= LAST_CHECKED_VERSION)
        runtime_data_each(search_table, &search);
    if (search.count != 1 || !runtime_data_contains(search.function, 1))
        return (struct gc_info){0};
    uint64_t object[ROOM_FOR_OBJECT] = {0};
    ((void (*)(uint64_t *, int32_t))search.function)(object, ANY_COLLECTION);
    return (struct gc_info){object[AVAILABLE_BYTES], object[FRAGMENTED_BYTES]};
}
