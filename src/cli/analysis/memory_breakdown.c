#include "cli/analysis/memory_breakdown.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"

/* A healthy service has a few tens of megabytes of each part, so less is not worth acting on. */
#define LEAST_BYTES (UINT64_C(32) << 20)

const struct memory_part_name memory_part_names[MEMORY_PARTS] = {
    {"gc_gen0", "GC heap, generation 0"},
    {"gc_gen1", "GC heap, generation 1"},
    {"gc_gen2", "GC heap, generation 2"},
    {"gc_large", "GC heap, large objects"},
    {"gc_pinned", "GC heap, pinned objects"},
    [MEMORY_GC_FREE] = {"gc_free", "GC heap, committed but free"},
    [MEMORY_GC_BOOKKEEPING] = {"gc_bookkeeping", "The GC's own tables"},
    [MEMORY_CODE] = {"compiled_code", "Compiled code"},
    [MEMORY_RUNTIME_DATA] = {"runtime_data", "The runtime's own data"},
    [MEMORY_STACKS] = {"stacks", "Thread stacks"},
    [MEMORY_MALLOC_USED] = {"malloc_used", "malloc, in use"},
    [MEMORY_MALLOC_FREE] = {"malloc_free", "malloc, held but not in use"},
    [MEMORY_FILES] = {"files", "Mapped files, such as assemblies and libraries"},
    [MEMORY_SHARED] = {"shared", "Shared memory"},
    [MEMORY_OTHER] = {"other", "Other memory"},
};

bool memory_part_is_known(const struct memory_breakdown *breakdown, size_t part)
{
    if (part <= MEMORY_GC_BOOKKEEPING)
        return breakdown->facts.gc_heaps;
    return (part != MEMORY_MALLOC_USED && part != MEMORY_MALLOC_FREE) ||
           breakdown->facts.malloc_arenas;
}

static void about_objects(const struct memory_breakdown *breakdown, uint64_t bytes,
                          struct buffer *out)
{
    if (breakdown->facts.gc_holes > bytes / 3)
        buffer_add_format(out,
                          "After the last collection, %s of it was holes between objects. Pinned "
                          "or large objects cause those, and DOTNET_GCConserveMemory=5 makes the "
                          "GC compact more. ",
                          format_bytes(breakdown->facts.gc_holes).text);
    buffer_add_format(out, "`corscope heap -p %u` shows what is alive and who holds it.",
                      breakdown->process->pid);
}

/* The GC lets generation 0 fill up to a budget, and keeps that much committed afterwards. */
static void about_gc_budget(const struct memory_breakdown *breakdown, uint64_t bytes,
                            struct buffer *out)
{
    (void)bytes;
    buffer_add_text(out, "That is no leak: the GC reuses it. To keep less, ");
    if (breakdown->facts.gc_heaps > 1)
        buffer_add_format(out,
                          "give the server GC fewer than its %s heaps with "
                          "DOTNET_GCDynamicAdaptationMode=1 or DOTNET_GCHeapCount, or ",
                          format_count(breakdown->facts.gc_heaps).text);
    buffer_add_text(out, "set DOTNET_GCHeapHardLimit.");
}

static void about_code(const struct memory_breakdown *breakdown, uint64_t bytes, struct buffer *out)
{
    (void)bytes;
    buffer_add_format(out,
                      "If it grows, the process keeps making code or types. `corscope record --jit "
                      "-p %u` shows which.",
                      breakdown->process->pid);
}

static void about_stacks(const struct memory_breakdown *breakdown, uint64_t bytes,
                         struct buffer *out)
{
    (void)bytes;
    buffer_add_format(out,
                      "There are %s threads. `corscope stack -p %u` shows what they do, and "
                      "`record --thread-starts` who starts them.",
                      format_count(breakdown->threads).text, breakdown->process->pid);
}

static void about_native(const struct memory_breakdown *breakdown, uint64_t bytes,
                         struct buffer *out)
{
    (void)bytes;
    buffer_add_format(out,
                      "If it grows, `corscope record --native-alloc -p %u` shows who allocates it.",
                      breakdown->process->pid);
}

static void about_arenas(const struct memory_breakdown *breakdown, uint64_t bytes,
                         struct buffer *out)
{
    (void)bytes;
    buffer_add_format(out,
                      "That is no leak: it was freed, and malloc keeps it in %s arena%s. To keep "
                      "less, start the process with MALLOC_ARENA_MAX=2 and "
                      "MALLOC_TRIM_THRESHOLD_=131072.",
                      format_count(breakdown->facts.malloc_arenas).text,
                      plural(breakdown->facts.malloc_arenas));
}

static void about_files(const struct memory_breakdown *breakdown, uint64_t bytes,
                        struct buffer *out)
{
    (void)breakdown, (void)bytes;
    buffer_add_text(out, "That is rarely a problem, since the kernel can drop most of those pages "
                         "when memory is short.");
}

static void about_shared(const struct memory_breakdown *breakdown, uint64_t bytes,
                         struct buffer *out)
{
    (void)bytes;
    buffer_add_format(out, "It may be a MemoryMappedFile without a file. `pmap -x %u` lists it.",
                      breakdown->process->pid);
}

#define PART(part) (1U << (part))

static const struct topic {
    unsigned parts;
    const char *subject;
    void (*advise)(const struct memory_breakdown *breakdown, uint64_t bytes, struct buffer *out);
} topics[] = {
    {PART(1) | PART(2) | PART(3) | PART(4), "Managed objects take", about_objects},
    {PART(0) | PART(MEMORY_GC_FREE) | PART(MEMORY_GC_BOOKKEEPING),
     "The GC's room for new objects takes", about_gc_budget},
    {PART(MEMORY_CODE) | PART(MEMORY_RUNTIME_DATA), "Compiled code and the runtime's data take",
     about_code},
    {PART(MEMORY_STACKS), "Thread stacks take", about_stacks},
    {PART(MEMORY_MALLOC_USED), "Native memory from malloc takes", about_native},
    {PART(MEMORY_MALLOC_FREE), "Memory that malloc holds but does not use takes", about_arenas},
    {PART(MEMORY_FILES), "Mapped files take", about_files},
    {PART(MEMORY_SHARED), "Shared memory takes", about_shared},
    {PART(MEMORY_OTHER), "Other memory, such as what native code maps for itself, takes",
     about_native},
};

static void warn_of_limits(const struct memory_breakdown *breakdown, char ***advice)
{
    struct group_memory group = breakdown->group;
    if (group.limit != NO_LIMIT && group_memory_room(group) < group.limit / 10)
        arrput(*advice, xformat("The container has %s left of its %s. At the limit, the kernel "
                                "kills a process.",
                                format_bytes(group_memory_room(group)).text,
                                format_bytes(group.limit).text));
    if (breakdown->gc_limit && breakdown->gc_committed > breakdown->gc_limit / 10 * 9)
        arrput(*advice, xformat("The GC has committed %s of its hard limit of %s. At the limit, "
                                "allocations throw OutOfMemoryException.",
                                format_bytes(breakdown->gc_committed).text,
                                format_bytes(breakdown->gc_limit).text));
}

/* Names the largest topic, and each other one that has a fifth of the memory. */
char **memory_breakdown_advice(const struct memory_breakdown *breakdown)
{
    char **advice = NULL;
    warn_of_limits(breakdown, &advice);
    uint64_t sums[COUNT_OF(topics)] = {0};
    for (size_t i = 0; i < COUNT_OF(topics); i++) {
        for (size_t part = 0; part < MEMORY_PARTS; part++)
            sums[i] += topics[i].parts & PART(part) ? breakdown->parts[part] : 0;
    }
    for (uint64_t least = LEAST_BYTES;;) {
        size_t largest = 0;
        for (size_t i = 0; i < COUNT_OF(topics); i++)
            largest = sums[i] > sums[largest] ? i : largest;
        if (sums[largest] < least)
            break;
        struct buffer text = {0};
        buffer_add_format(&text, "%s %s (%s). ", topics[largest].subject,
                          format_bytes(sums[largest]).text,
                          format_whole_share(sums[largest], breakdown->resident).text);
        topics[largest].advise(breakdown, sums[largest], &text);
        arrput(advice, buffer_take(&text));
        sums[largest] = 0;
        least = breakdown->resident / 5 > LEAST_BYTES ? breakdown->resident / 5 : LEAST_BYTES;
    }
    if (!advice)
        arrput(advice, xstrdup("No part is large."));
    return advice;
}

char **memory_breakdown_notes(const struct memory_breakdown *breakdown)
{
    char **notes = NULL;
    for (size_t i = 0; i < arrlenu(breakdown->process->notes); i++)
        arrput(notes, xstrdup(breakdown->process->notes[i]));
    if (!breakdown->facts.malloc_arenas)
        arrput(notes, xstrdup("The process does not use glibc's malloc, so what its allocator "
                              "holds is part of the other memory."));
    if (breakdown->facts.malloc_is_partial)
        arrput(notes, xstrdup("malloc has more blocks than could be read in time. So it may hold "
                              "more than is shown, and more of it may be unused."));
    return notes;
}
