#include "cli/support/spare_memory.h"

#include "cli/support/file.h"
#include "cli/support/memory.h"

struct hierarchy {
    const char *marker; /* what precedes our path in /proc/self/cgroup */
    const char *mount;
    const char *limit;
    const char *usage;
    const char *caches[2]; /* the page cache's entries in memory.stat */
};

static const struct hierarchy hierarchies[] = {
    {"0::",
     "/sys/fs/cgroup",
     "memory.max",
     "memory.current",
     {"\nactive_file ", "\ninactive_file "}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"\ntotal_active_file ", "\ntotal_inactive_file "}},
};

static uint64_t read_number(const char *folder, const char *file, const char *label,
                            uint64_t otherwise)
{
    char *path = xformat("%s/%s", folder, file);
    struct buffer text = {0};
    const char *at = file_read(path, &text) == 0 ? strstr(buffer_text(&text), label) : NULL;
    char *end = NULL;
    uint64_t number = at ? strtoull(at + strlen(label), &end, 10) : 0;
    number = at && end > at + strlen(label) ? number : otherwise;
    buffer_free(&text);
    free(path);
    return number;
}

static uint64_t spare_in(const struct hierarchy *hierarchy, const char *folder)
{
    uint64_t limit = read_number(folder, hierarchy->limit, "", UINT64_MAX);
    uint64_t used = read_number(folder, hierarchy->usage, "", 0);
    for (size_t i = 0; i < COUNT_OF(hierarchy->caches); i++) {
        uint64_t cache = read_number(folder, "memory.stat", hierarchy->caches[i], 0);
        used -= cache < used ? cache : used;
    }
    return limit > used ? limit - used : 0;
}

uint64_t spare_memory(void)
{
    uint64_t spare = read_number("/proc", "meminfo", "MemAvailable:", UINT64_MAX / 1024) * 1024;
    struct buffer groups = {0};
    file_read("/proc/self/cgroup", &groups);
    for (const struct hierarchy *hierarchy = hierarchies;
         hierarchy < hierarchies + COUNT_OF(hierarchies); hierarchy++) {
        const char *path = strstr(buffer_text(&groups), hierarchy->marker);
        path = path ? path + strlen(hierarchy->marker) : "";
        char *folder = xformat("%s%.*s", hierarchy->mount, (int)strcspn(path, "\n"), path);
        /*
         * Check every level: any cgroup above ours may set the limit, and in a container our cgroup
         * is the mount point itself.
         */
        for (char *end = strchr(folder, 0); end && end >= folder + strlen(hierarchy->mount);
             end = strrchr(folder, '/')) {
            *end = 0;
            uint64_t here = spare_in(hierarchy, folder);
            spare = here < spare ? here : spare;
        }
        free(folder);
    }
    buffer_free(&groups);
    return spare;
}
