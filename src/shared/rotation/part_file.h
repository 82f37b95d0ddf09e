/* Writes each part of a stream as a recording of its own, in the CLI or in an agent without one. */
#ifndef CORSCOPE_SHARED_ROTATION_PART_FILE_H
#define CORSCOPE_SHARED_ROTATION_PART_FILE_H

#include "shared/format/chunk.h"
#include "shared/rotation/folder.h"

#include <sys/types.h>

struct series {
    struct series_folder folder;                  /* without a path, the files are in memory only */
    bool is_bare;                                 /* no CLI adds symbols and lines */
    void (*take_finished)(void *context, int fd); /* may be NULL */
    void *context;
};

/* All zeros between parts. */
struct part_file {
    int fd;
    dev_t device; /* an application may close any descriptor and reuse its number */
    ino_t inode;
    uint64_t size;
    uint64_t last_time;
};

/*
 * `chunk` was begun with chunk_begin(). One that starts with RECORD_PROCESS opens a file, and one
 * that ends with RECORD_END finishes it. Returns zero, or a negative errno after closing the file.
 */
int part_file_add(const struct series *series, struct part_file *file, struct buffer *chunk);

/* For a part that will get no RECORD_END. */
int part_file_finish(const struct series *series, struct part_file *file);

static inline bool part_file_is_open(const struct part_file *file)
{
    return file->size;
}

#endif
