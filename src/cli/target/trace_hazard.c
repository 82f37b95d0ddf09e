#include "cli/target/trace_hazard.h"

#include "cli/support/memory.h"
#include "cli/target/jitted_methods.h"
#include "shared/base/path.h"
#include "shared/format/runtime_facts.h"

enum { MAX_ZEROED_SIZE = 2 << 20 };

static bool has_dump_keywords(const struct process_memory *memory, struct mapped_range range)
{
    static const WCHAR provider[] = u"" RUNTIME_PROVIDER;
    const uint64_t both = KEYWORD_HEAP_DUMP | KEYWORD_HEAP_COLLECT;
    uint64_t *words = xrealloc(NULL, range.end - range.start);
    size_t size = process_memory_read_live(memory, range.start, words, range.end - range.start);
    bool found = false;
    for (size_t i = 0; !found && i + CONTEXT_WORDS <= size / sizeof(*words); i++) {
        WCHAR name[COUNT_OF(provider)];
        found = (words[i + CONTEXT_KEYWORDS] & both) == both &&
                words[i + CONTEXT_LEVEL_AND_STATE] >> 8 == true &&
                process_memory_read_live(memory, words[i + CONTEXT_NAME], name, sizeof(name)) ==
                    sizeof(name) &&
                memcmp(name, provider, sizeof(name)) == 0;
    }
    free(words);
    return found;
}

/*
 * Searches the runtime's global variables for the state of its event provider. In a single-file
 * app, the runtime is part of the executable.
 */
static bool would_dump(const struct process_memory *memory)
{
    char *program = process_executable(memory->process.pid);
    bool found = false;
    for (size_t i = 0; !found && i + 1 < arrlenu(memory->ranges); i++) {
        struct mapped_range data = memory->ranges[i];
        struct mapped_range next = memory->ranges[i + 1];
        if (!data.file || !data.is_writable ||
            !(strstr(path_base(data.file), "libcoreclr.so") ||
              (program && strcmp(data.file, program) == 0)))
            continue;
        /* The .bss section follows, and the kernel may have merged its range with other memory. */
        if (!next.file && next.start == data.end)
            data.end =
                next.end - next.start < MAX_ZEROED_SIZE ? next.end : next.start + MAX_ZEROED_SIZE;
        found = has_dump_keywords(memory, data);
    }
    free(program);
    return found;
}

static bool has_collectible_code(struct process_memory *memory, const char *version)
{
    struct process_images images = {.memory = memory};
    struct jitted_method *methods =
        jitted_methods_list(&images, (unsigned)strtoul(version, NULL, 10));
    bool found = false;
    for (size_t i = 0; i < arrlenu(methods); i++)
        found |= methods[i].is_collectible;
    jitted_methods_free(methods);
    process_images_free(&images);
    return found;
}

struct attach_error trace_hazard_find(const struct diagnostics *diagnostics,
                                      const struct trace_plan *plan, unsigned timeout_ms)
{
    if (!providers_have_runtime(plan->providers))
        return (struct attach_error){0};
    struct process_memory memory;
    process_memory_open(&memory, diagnostics->process->pid);
    char *version = NULL;
    if (would_dump(&memory))
        diagnostics_runtime_version(diagnostics, timeout_ms, &version);
    bool is_unsafe = version && has_collectible_code(&memory, version);
    free(version);
    process_memory_close(&memory);
    if (!is_unsafe)
        return (struct attach_error){0};
    return (struct attach_error){
        "unsafe",
        xstrdup("this trace could crash it. It has assemblies that can be unloaded, and something "
                "else, such as an EventListener with EventKeywords.All, has asked its runtime for "
                "heap dumps. Use `corscope record` with the agent, or trace only EventSources, "
                "with --no-stacks."),
        false};
}
