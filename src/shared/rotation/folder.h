/* The folder of a series: what its files are called, and which of them are kept. */
#ifndef CORSCOPE_SHARED_ROTATION_FOLDER_H
#define CORSCOPE_SHARED_ROTATION_FOLDER_H

#include "shared/base/buffer.h"
#include "shared/platform/files.h"

/* How much of a series to keep. Zero means no limit. */
struct retention {
    uint64_t count;
    uint64_t bytes;
    uint64_t age;
};

struct series_folder {
    const char *path;
    const char *prefix; /* of the files' names; may be empty */
    struct retention keep;
};

/*
 * Creates a file with a name that sorts by time, and puts its path in `path`. Returns a descriptor
 * or a negative errno.
 */
int folder_create_file(const struct series_folder *folder, uint64_t unix_time, uint32_t pid,
                       struct buffer *path);

/* The total size in bytes of the files that are named like those of this series. */
uint64_t folder_size(const struct series_folder *folder);

/*
 * Deletes the oldest files that are named like those of this series, even if another process made
 * them. It keeps the newest finished file, and any that are still being written.
 */
void folder_prune(const struct series_folder *folder);

#endif
