#include "cli/support/control_group.h"

#include "cli/support/file.h"
#include "cli/support/memory.h"

/* Version 1 has no word for "no limit", and shows a number near 2^63 instead. */
#define LARGEST_LIMIT (UINT64_C(1) << 62)

struct hierarchy {
    const char *marker; /* what precedes the group's path in /proc/PID/cgroup */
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

static struct group_memory read_group(const struct hierarchy *hierarchy, const char *folder)
{
    struct group_memory group = {.limit = file_read_number(folder, hierarchy->limit, "", NO_LIMIT),
                                 .usage = file_read_number(folder, hierarchy->usage, "", 0)};
    group.is_known = group.usage || group.limit != NO_LIMIT;
    group.limit = group.limit < LARGEST_LIMIT ? group.limit : NO_LIMIT;
    for (size_t i = 0; i < COUNT_OF(hierarchy->caches); i++)
        group.cache += file_read_number(folder, "memory.stat", hierarchy->caches[i], 0);
    group.cache = group.cache < group.usage ? group.cache : group.usage;
    return group;
}

/*
 * Checks every level, since any group above may set the limit. We look through the process's own
 * mount, and in a container its group is the mount point itself, whatever path we are told.
 */
static void search_hierarchy(const struct hierarchy *hierarchy, pid_t pid, const char *groups,
                             struct group_memory *best)
{
    const char *path = strstr(groups, hierarchy->marker);
    path = path && !strstr(path, "/..") ? path + strlen(hierarchy->marker) : "";
    size_t length = strcspn(path, "\n");
    char *folder = xformat("/proc/%d/root%s%.*s", pid, hierarchy->mount, (int)length, path);
    const char *mount_end = strchr(folder, 0) - length;
    for (char *end = strchr(folder, 0); end && end >= mount_end; end = strrchr(folder, '/')) {
        *end = 0;
        struct group_memory group = read_group(hierarchy, folder);
        if (group.is_known &&
            (!best->is_known || group_memory_room(group) < group_memory_room(*best)))
            *best = group;
    }
    free(folder);
}

struct group_memory control_group_memory(pid_t pid)
{
    struct group_memory best = {.limit = NO_LIMIT};
    struct buffer groups = {0};
    char *path = xformat("/proc/%d/cgroup", pid);
    file_read(path, &groups);
    for (size_t i = 0; i < COUNT_OF(hierarchies); i++)
        search_hierarchy(&hierarchies[i], pid, buffer_text(&groups), &best);
    free(path);
    buffer_free(&groups);
    return best;
}
