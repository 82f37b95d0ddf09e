/*
 * Writes each part of a stream to a file that is a whole recording. The CLI uses this, and so does
 * an agent that records without a CLI.
 */
#ifndef CORSCOPE_SHARED_ROTATION_PART_FILE_H
#define CORSCOPE_SHARED_ROTATION_PART_FILE_H

#include "shared/format/chunk.h"
#include "shared/rotation/folder.h"

struct series {
    struct series_folder folder;                  /* without a path, the files are in memory only */
    bool is_bare;                                 /* no CLI adds symbols and lines */
    void (*take_finished)(void *context, int fd); /* may be NULL */
    void *context;
};

/* All zeros between parts. */
struct part_file {
    int fd;
    struct file_identity identity;
    uint64_t size;
    uint64_t last_time;
};

/*
 * Writes a chunk that was begun with chunk_begin(). A RECORD_PROCESS in it opens a new file, and a
 * RECORD_END as its last record finishes the file. Returns zero, or closes the file and returns a
 * negative errno.
 */
int part_file_add(const struct series *series, struct part_file *file, struct buffer *chunk);

/* Finishes the file of a part that will never get its RECORD_END. */
int part_file_finish(const struct series *series, struct part_file *file);

static inline bool part_file_is_open(const struct part_file *file)
{
    return file->size;
}

#endif
