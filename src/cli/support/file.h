/* Reads and maps whole files, including those under another process's root folder. */
#ifndef CORSCOPE_CLI_SUPPORT_FILE_H
#define CORSCOPE_CLI_SUPPORT_FILE_H

#include "shared/base/buffer.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/types.h>

static inline bool is_same_inode(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* Each returns zero or a negative errno. */
int file_read(const char *path, struct buffer *out);

/* Appends up to `limit` bytes, stopping early at the end of the file. */
int file_read_from(int fd, size_t limit, struct buffer *out);

/* Returns the number that follows `label` in a small file, or `otherwise` if there is none. */
uint64_t file_read_number(const char *folder, const char *name, const char *label,
                          uint64_t otherwise);

/*
 * Maps regular files only, so that a path from the profiled process, such as a FIFO's, cannot block
 * us.
 */
int file_map(int root, const char *path, struct span *out);
void file_unmap(struct span mapping);

#endif
