#include "cli/support/file.h"

#include "cli/support/file_system.h"
#include "cli/support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read_from(int fd, size_t limit, struct buffer *out)
{
    enum { STEP = 1 << 16 };
    for (ssize_t count = 1; limit && count > 0; limit -= (size_t)count) {
        size_t size = out->size;
        size_t step = limit < STEP ? limit : STEP;
        uint8_t *room = buffer_extend(out, step);
        must(room);
        count = read(fd, room, step);
        buffer_truncate(out, size + (count > 0 ? (size_t)count : 0));
        if (count < 0)
            return -errno;
    }
    return 0;
}

int file_read(const char *path, struct buffer *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int error = file_read_from(fd, SIZE_MAX, out);
    close(fd);
    return error;
}

int file_map(int root, const char *path, struct span *out)
{
    *out = (struct span){0};
    int fd = file_open_in(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return -errno;
    struct stat status;
    void *data = MAP_FAILED;
    errno = EINVAL;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    int error = data == MAP_FAILED ? -errno : 0;
    if (data != MAP_FAILED)
        *out = (struct span){data, (size_t)status.st_size};
    close(fd);
    return error;
}

void file_unmap(struct span mapping)
{
    if (mapping.data)
        munmap((void *)mapping.data, mapping.size);
}

uint64_t file_read_number(const char *folder, const char *name, const char *label,
                          uint64_t otherwise)
{
    char *path = xformat("%s/%s", folder, name);
    struct buffer text = {0};
    const char *at = file_read(path, &text) == 0 ? strstr(buffer_text(&text), label) : NULL;
    char *end = NULL;
    uint64_t number = at ? strtoull(at + strlen(label), &end, 10) : 0;
    number = at && end > at + strlen(label) ? number : otherwise;
    buffer_free(&text);
    free(path);
    return number;
}
