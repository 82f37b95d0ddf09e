/* The layouts are private, so we find each table by its content and check what we read. */
#include "agent/symbols/runtime_tables.h"

#include "agent/core/runtime_data.h"
#include "agent/unwind/eh_frame.h"
#include "shared/platform/os_process.h"

#include <stdio.h>

#define HELPER_PREFIX "CORINFO_HELP_"

enum { WORD = sizeof(uintptr_t), LONGEST_NAME = 100 };

struct listing {
    const struct library *runtime;
    const struct library *jit;
    runtime_table_visitor *visit;
};

/* Returns zero if the table does not lie in the library. */
static uintptr_t word_at(const struct library *library, uintptr_t table, size_t index)
{
    struct cursor c = library_cursor(library, table + index * WORD);
    return cursor_uint(&c, WORD);
}

/* Returns an empty span unless an identifier starts at the address. */
static struct span name_at(const struct library *library, uintptr_t address)
{
    if (!library_contains(library, address))
        return (struct span){0};
    struct cursor c = library_cursor(library, address);
    for (size_t size = 0; size < c.left && size < LONGEST_NAME; size++) {
        uint8_t letter = c.at[size] | 0x20;
        if (!c.at[size])
            return (struct span){c.at, size};
        if ((letter < 'a' || letter > 'z') && !strchr("0123456789_.", c.at[size]))
            break;
    }
    return (struct span){0};
}

static bool is_function(const struct library *library, uintptr_t address)
{
    struct frame_description function;
    return library_contains(library, address) && eh_frame_find(library, address, &function) &&
           function.start == address;
}

/*
 * An FCall's entry has its flags, its function and its name. Flags of 1 end the list, and a flag of
 * 2 adds a word for the signature.
 */
static void list_class(const struct listing *listing, struct span type, uintptr_t entry)
{
    enum { IS_END = 1, HAS_SIGNATURE = 2 };
    const struct library *runtime = listing->runtime;
    for (struct span method; (method = name_at(runtime, word_at(runtime, entry, 2))).size;) {
        uintptr_t flags = word_at(runtime, entry, 0);
        if (flags & IS_END)
            return;
        char name[2 * LONGEST_NAME];
        snprintf(name, sizeof(name), "%s_%s", (const char *)type.data, (const char *)method.data);
        if (is_function(runtime, word_at(runtime, entry, 1)))
            listing->visit(span_of_string(name), word_at(runtime, entry, 1));
        entry += (size_t)(flags & HAS_SIGNATURE ? 4 : 3) * WORD;
    }
}

/*
 * A class with FCalls has its name, its namespace and its list. A QCall has its name and its
 * function.
 */
static void list_calls(_Atomic uint64_t *words, size_t count, void *context)
{
    const struct listing *listing = context;
    const struct library *runtime = listing->runtime;
    for (size_t i = 0; i + 2 < count; i++) {
        struct span name = name_at(runtime, words[i]);
        if (!name.size)
            continue;
        if (span_starts_with(name_at(runtime, words[i + 1]), "System"))
            list_class(listing, name, words[i + 2]);
        else if (is_function(runtime, words[i + 1]))
            listing->visit(name, words[i + 1]);
    }
}

/*
 * The JIT has the helpers' names, for its listings. The runtime has their addresses in the same
 * order, and tells debuggers where. A small number there counts from 1 in a second table, which has
 * the helpers that the runtime chooses as it starts.
 */
static void list_helpers_named(const struct listing *listing, uintptr_t names)
{
    enum { FIXED_HELPERS = 6, CHOSEN_HELPERS = 7, MOST_HELPERS = 1000 };
    const struct library *runtime = listing->runtime;
    uintptr_t globals =
        (uintptr_t)os_process_find_export((const void *)runtime->lowest, "g_dacTable");
    uintptr_t fixed = word_at(runtime, globals, FIXED_HELPERS);
    uintptr_t chosen = word_at(runtime, globals, CHOSEN_HELPERS);
    size_t count = 0;
    size_t chosen_count = 0;
    for (; span_starts_with(name_at(listing->jit, word_at(listing->jit, names, count)),
                            HELPER_PREFIX);
         count++) {
        uintptr_t entry = word_at(runtime, fixed, count);
        if (entry &&
            (entry < MOST_HELPERS ? entry != ++chosen_count : !is_function(runtime, entry)))
            return;
    }
    for (size_t i = 0; chosen_count && i < count; i++) {
        uintptr_t entry = word_at(runtime, fixed, i);
        if (entry && entry < MOST_HELPERS)
            entry = word_at(runtime, chosen, entry - 1);
        if (entry)
            listing->visit(name_at(listing->jit, word_at(listing->jit, names, i)), entry);
    }
}

static void list_helpers(_Atomic uint64_t *words, size_t count, void *context)
{
    const struct listing *listing = context;
    for (size_t i = 0; i < count; i++) {
        if (span_is(name_at(listing->jit, words[i]), HELPER_PREFIX "UNDEF"))
            list_helpers_named(listing, (uintptr_t)&words[i]);
    }
}

const struct library *runtime_tables_find_jit(void)
{
    return libraries_find((uintptr_t)os_process_find_export_in("libclrjit.so", "getJit"));
}

void runtime_tables_each(const struct library *runtime, const struct library *jit,
                         runtime_table_visitor *visit)
{
    static const char *const exports[] = {"coreclr_initialize", "coreclr_execute_assembly"};
    /* A single-file app has the JIT in the same file as the runtime. */
    struct listing listing = {runtime, jit ? jit : runtime, visit};
    library_data_each(listing.jit->lowest, list_helpers, &listing);
    library_data_each(runtime->lowest, list_calls, &listing);
    for (size_t i = 0; i < COUNT_OF(exports); i++)
        visit(span_of_string(exports[i]),
              (uintptr_t)os_process_find_export((const void *)runtime->lowest, exports[i]));
}
