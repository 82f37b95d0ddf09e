/* The folder of a series: what its files are called, and which of them are kept. */
#ifndef CORSCOPE_SHARED_ROTATION_FOLDER_H
#define CORSCOPE_SHARED_ROTATION_FOLDER_H

#include "shared/base/buffer.h"

/* Zero is no limit. */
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

/* Makes the folder and its parents. Returns zero or a negative errno. */
int folder_make(const char *path);

/* Names sort by time. Returns a descriptor or a negative errno, and the file's path. */
int folder_create_file(const struct series_folder *folder, uint64_t unix_time, uint32_t pid,
                       struct buffer *path);

/* Of the files that have such names, in bytes. */
uint64_t folder_size(const struct series_folder *folder);

/*
 * Deletes the oldest files that have such names, whoever made them. The newest finished one stays,
 * and so do those that are being written.
 */
void folder_prune(const struct series_folder *folder);

#endif
