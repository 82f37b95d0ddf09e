#include "shared/platform/files.h"

#include "shared/base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int or_error(int result)
{
    return result < 0 ? -errno : result;
}

char *file_real_path(const char *path)
{
    return realpath(path, NULL);
}

void file_load(file_opener *opener, int root, const char *path, size_t max_size, struct buffer *out)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    int fd = opener ? opener(root, path, flags) : open(path, flags);
    if (fd < 0)
        return;
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size <= max_size) {
        uint8_t *room = buffer_extend(out, (size_t)status.st_size);
        if (!room || read(fd, room, out->size) != status.st_size)
            buffer_free(out);
    }
    close(fd);
}

bool file_read_tail(int fd, void *out, size_t size)
{
    struct stat status;
    return fstat(fd, &status) == 0 &&
           pread(fd, out, size, status.st_size - (off_t)size) == (ssize_t)size;
}

int file_create_private(const char *path)
{
    return or_error(open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

int file_create_in_memory(const char *name)
{
    return or_error(memfd_create(name, MFD_CLOEXEC));
}

int file_identify(int fd, struct file_identity *identity)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return -errno;
    *identity = (struct file_identity){status.st_dev, status.st_ino};
    return 0;
}

int file_write_at(int fd, uint64_t offset, struct span bytes)
{
    /* If a write passed this limit, the kernel would raise a signal that ends the process. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size > limit.rlim_cur)
        return -EFBIG;
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = pwrite(fd, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (count <= 0 && errno != EINTR)
            return -errno;
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

void file_truncate(int fd, uint64_t size)
{
    (void)!ftruncate(fd, (off_t)size);
}

void file_close(int fd)
{
    close(fd);
}

void file_remove(const char *path)
{
    unlink(path);
}

int folder_make(const char *path)
{
    char part[PATH_MAX];
    size_t size = strlen(path);
    if (size >= sizeof(part))
        return -ENAMETOOLONG;
    for (size_t end = 1; end <= size; end++) {
        if (end < size && path[end] != '/')
            continue;
        memcpy(part, path, end);
        part[end] = 0;
        if (mkdir(part, 0700) != 0 && errno != EEXIST && end == size)
            return -errno;
    }
    struct stat status;
    return stat(path, &status) != 0 ? -errno : S_ISDIR(status.st_mode) ? 0 : -ENOTDIR;
}

static int by_descending_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*b)->d_name, (*a)->d_name);
}

void folder_each_entry(const char *path, void (*visit)(struct folder_entry entry, void *context),
                       void *context)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct dirent **entries = NULL;
    int count = scandirat(fd, ".", &entries, NULL, by_descending_name);
    for (int i = 0; i < count; i++) {
        visit((struct folder_entry){fd, entries[i]->d_name}, context);
        free(entries[i]);
    }
    free(entries);
    close(fd);
}

bool folder_entry_status(struct folder_entry entry, struct file_status *status)
{
    struct stat found;
    if (fstatat(entry.folder, entry.name, &found, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    *status = (struct file_status){S_ISREG(found.st_mode), (uint64_t)found.st_size,
                                   timespec_ns(found.st_mtim)};
    return true;
}

int folder_entry_open(struct folder_entry entry)
{
    return or_error(
        openat(entry.folder, entry.name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
}

void folder_entry_remove(struct folder_entry entry)
{
    unlinkat(entry.folder, entry.name, 0);
}
