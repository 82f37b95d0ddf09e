#include "shared/rotation/folder.h"

#include "shared/base/clock.h"
#include "shared/format/envelope.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAMP_SHAPE "00000000T000000.000Z-"

/* A file that is being written changes twice a second, so one this old has lost its writer. */
#define ABANDONED_AFTER_NS (10 * NS_PER_S)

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

/* gmtime() would make libc read the time zone, perhaps before the application has set it. */
static void add_date(struct buffer *out, uint64_t days)
{
    static const uint8_t month_lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    unsigned year = 1970;
    for (unsigned month = 0;; month = (month + 1) % 12, year += month == 0) {
        bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        unsigned length = month_lengths[month] + (month == 1 && is_leap ? 1U : 0U);
        if (days < length) {
            buffer_add_format(out, "%04u%02u%02u", year, month + 1, (unsigned)days + 1);
            return;
        }
        days -= length;
    }
}

int folder_create_file(const struct series_folder *folder, uint64_t unix_time, uint32_t pid,
                       struct buffer *path)
{
    enum { DAY_MS = 86400000, ATTEMPTS = 1000 };
    int fd = folder_make(folder->path);
    /*
     * Two processes in different containers can have the same pid. If the name is taken, try the
     * next millisecond.
     */
    for (uint64_t late = 0; late < ATTEMPTS && fd == (late ? -EEXIST : 0); late++) {
        uint64_t ms = unix_time / NS_PER_MS + late;
        unsigned of_day = (unsigned)(ms % DAY_MS);
        buffer_truncate(path, 0);
        buffer_add_format(path, "%s/%s", folder->path, folder->prefix);
        add_date(path, ms / DAY_MS);
        buffer_add_format(path, "T%02u%02u%02u.%03uZ-%u" RECORDING_EXTENSION, of_day / 3600000,
                          of_day / 60000 % 60, of_day / 1000 % 60, of_day % 1000, pid);
        if (path->failed)
            return -ENOMEM;
        /* Only the owner may read the file, since command lines and names can be secret. */
        fd = open(buffer_text(path), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0)
            return fd;
        fd = -errno;
    }
    return fd;
}

static bool is_of_series(const char *name, const char *prefix)
{
    if (!span_starts_with(span_of_string(name), prefix))
        return false;
    name += strlen(prefix);
    for (const char *shape = STAMP_SHAPE; *shape; shape++, name++) {
        if (*shape == '0' ? *name < '0' || *name > '9' : *name != *shape)
            return false;
    }
    size_t digits = strspn(name, "0123456789");
    return digits && strcmp(name + digits, RECORDING_EXTENSION) == 0;
}

uint64_t folder_size(const struct series_folder *folder)
{
    uint64_t size = 0;
    DIR *listing = opendir(folder->path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (is_of_series(entry->d_name, folder->prefix) &&
            fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            size += (uint64_t)status.st_size;
    }
    if (listing)
        closedir(listing);
    return size;
}

static bool is_finished(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool finished = fd >= 0 && envelope_finish_time(fd);
    if (fd >= 0)
        close(fd);
    return finished;
}

/* Deletes the file if it is beyond the limits. `newer` holds the totals of the later files. */
static void judge(int folder, const char *name, struct retention keep, struct retention *newer)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return;
    uint64_t changed =
        (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec;
    uint64_t now = clock_ns(CLOCK_REALTIME);
    uint64_t age = now > changed ? now - changed : 0;
    newer->bytes += (uint64_t)status.st_size;
    if (age < ABANDONED_AFTER_NS && !is_finished(folder, name))
        return;
    if (++newer->count > 1 &&
        ((keep.count && newer->count > keep.count) || (keep.bytes && newer->bytes > keep.bytes) ||
         (keep.age && age > keep.age)))
        unlinkat(folder, name, 0);
}

static int newest_first(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*b)->d_name, (*a)->d_name);
}

void folder_prune(const struct series_folder *folder)
{
    int fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct dirent **entries = NULL;
    int count = scandirat(fd, ".", &entries, NULL, newest_first);
    struct retention newer = {0};
    for (int i = 0; i < count; i++) {
        if (is_of_series(entries[i]->d_name, folder->prefix))
            judge(fd, entries[i]->d_name, folder->keep, &newer);
        free(entries[i]);
    }
    free(entries);
    close(fd);
}
