#include "shared/platform/os_process.h"

#include "shared/platform/linux/tasks.h"
#include "shared/platform/pages.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

pid_t os_process_id(void)
{
    return getpid();
}

static struct span filled(const char *room, ssize_t size)
{
    return (struct span){(const uint8_t *)room, size > 0 ? (size_t)size : 0};
}

struct span os_process_command_line(char *room, size_t capacity)
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, room, capacity);
    if (fd >= 0)
        close(fd);
    return filled(room, size);
}

struct span os_process_executable(char *room, size_t capacity)
{
    return filled(room, readlink("/proc/self/exe", room, capacity));
}

struct span os_process_host_name(char *room, size_t capacity)
{
    memset(room, 0, capacity);
    gethostname(room, capacity);
    return filled(room, (ssize_t)strnlen(room, capacity));
}

struct resident_size os_process_resident_size(void)
{
    /* It starts with the pages that are mapped, resident, and resident but not anonymous. */
    char text[128];
    char *at = text;
    uint64_t pages[3];
    task_read_file(getpid(), "statm", text, sizeof(text));
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        pages[i] = strtoull(at, &at, 10);
    return (struct resident_size){pages[1] * page_size(), (pages[1] - pages[2]) * page_size()};
}

/* A line starts like "7f00a000-7f00b000 r-xp". */
static struct mapping parse_mapping(char *line)
{
    struct mapping mapping = {.start = strtoumax(line, &line, 16)};
    if (*line == '-')
        mapping.end = strtoumax(line + 1, &line, 16);
    if (line[0] == ' ' && strlen(line) > 3) {
        mapping.is_readable = line[1] == 'r';
        mapping.is_writable = line[2] == 'w';
        mapping.is_executable = line[3] == 'x';
        mapping.is_private = line[4] == 'p';
    }
    mapping.is_anonymous = !strpbrk(line, "/[") || strstr(line, "/memfd:") ||
                           strstr(line, "/dev/shm/") || strstr(line, "/anon_hugepage");
    return mapping;
}

bool os_process_each_mapping(bool (*visit)(struct mapping mapping, void *context), void *context)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    bool goes_on = true;
    char *line = NULL;
    size_t capacity = 0;
    while (goes_on && getline(&line, &capacity, maps) > 0)
        goes_on = visit(parse_mapping(line), context);
    free(line);
    (void)fclose(maps);
    return goes_on;
}

uintptr_t os_process_library_of(uintptr_t address)
{
    Dl_info found;
    return dladdr((void *)address, &found) ? (uintptr_t)found.dli_fbase : 0;
}

const void *os_process_find_export(const void *address, const char *name)
{
    Dl_info owner;
    void *library =
        dladdr(address, &owner) ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    /* dlopen() does not find the executable by its name. */
    const void *found = dlsym(library ? library : RTLD_DEFAULT, name);
    if (library)
        dlclose(library);
    return found;
}

const void *os_process_find_export_in(const char *file, const char *name)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    const void *found = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return found;
}
