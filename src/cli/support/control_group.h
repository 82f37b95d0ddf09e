/* What the control groups of a process, such as its container's, allow it and count against it. */
#ifndef CORSCOPE_CLI_SUPPORT_CONTROL_GROUP_H
#define CORSCOPE_CLI_SUPPORT_CONTROL_GROUP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define NO_LIMIT UINT64_MAX

/* In bytes, for all of the group's processes together. */
struct group_memory {
    bool is_known;
    uint64_t limit;
    uint64_t usage;
    uint64_t cache; /* the part of the usage that is files, which the kernel can drop */
};

/* Returns the group that has the least room left, or the process's own if none has a limit. */
struct group_memory control_group_memory(pid_t pid);

static inline uint64_t group_memory_room(struct group_memory group)
{
    uint64_t needed = group.usage - group.cache;
    return group.limit == NO_LIMIT ? NO_LIMIT : group.limit > needed ? group.limit - needed : 0;
}

#endif
