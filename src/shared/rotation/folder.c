#include "shared/rotation/folder.h"

#include "shared/base/clock.h"
#include "shared/format/envelope.h"

#include <errno.h>

#define STAMP_SHAPE "00000000T000000.000Z-"

/* A file that is being written changes twice a second, so one this old has lost its writer. */
#define ABANDONED_AFTER_NS (10 * NS_PER_S)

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
        fd = file_create_private(buffer_text(path));
        if (fd >= 0)
            return fd;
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

/* What a pass over the files, newest first, has added up so far. */
struct totals {
    const struct series_folder *folder;
    uint64_t count;
    uint64_t bytes;
};

static void add_size(struct folder_entry entry, void *context)
{
    struct totals *totals = context;
    struct file_status status;
    if (is_of_series(entry.name, totals->folder->prefix) && folder_entry_status(entry, &status))
        totals->bytes += status.size;
}

uint64_t folder_size(const struct series_folder *folder)
{
    struct totals totals = {.folder = folder};
    folder_each_entry(folder->path, add_size, &totals);
    return totals.bytes;
}

static bool is_finished(struct folder_entry entry)
{
    int fd = folder_entry_open(entry);
    bool finished = fd >= 0 && envelope_finish_time(fd);
    if (fd >= 0)
        file_close(fd);
    return finished;
}

static void remove_if_beyond_limits(struct folder_entry entry, void *context)
{
    struct totals *newer = context;
    struct retention keep = newer->folder->keep;
    struct file_status status;
    if (!is_of_series(entry.name, newer->folder->prefix) || !folder_entry_status(entry, &status) ||
        !status.is_regular)
        return;
    uint64_t now = clock_ns(CLOCK_REALTIME);
    uint64_t age = now > status.changed_at ? now - status.changed_at : 0;
    newer->bytes += status.size;
    if (age < ABANDONED_AFTER_NS && !is_finished(entry))
        return;
    if (++newer->count > 1 &&
        ((keep.count && newer->count > keep.count) || (keep.bytes && newer->bytes > keep.bytes) ||
         (keep.age && age > keep.age)))
        folder_entry_remove(entry);
}

void folder_prune(const struct series_folder *folder)
{
    folder_each_entry(folder->path, remove_if_beyond_limits, &(struct totals){.folder = folder});
}
