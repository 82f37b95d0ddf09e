#include "shared/platform/process_identity.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool process_identity_of_self(struct process_identity *identity)
{
    enum { NAME_FIELD = 2, START_TIME_FIELD = 22 };
    char stat_text[1024] = {0};
    int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* The name may hold anything, so fields are counted from the parenthesis that ends it. */
    const char *field =
        read(fd, stat_text, sizeof(stat_text) - 1) > 0 ? strrchr(stat_text, ')') : NULL;
    close(fd);
    for (int number = NAME_FIELD; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    struct stat namespace;
    if (!field || stat("/proc/self/ns/pid", &namespace) != 0)
        return false;
    *identity = (struct process_identity){getpid(), strtoull(field, NULL, 10), namespace.st_ino};
    return true;
}
