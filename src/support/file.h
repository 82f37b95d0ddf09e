/* Reading whole files, and writing them so that a failed run destroys nothing. */
#ifndef CORSCOPE_SUPPORT_FILE_H
#define CORSCOPE_SUPPORT_FILE_H

#include "base/buffer.h"

#include <stdio.h>
#include <sys/types.h>

/* Each returns zero or a negative errno. */
int file_read(const char *path, struct buffer *out);

/* Adds `limit` bytes, or all that are left. */
int file_read_from(int fd, size_t limit, struct buffer *out);

/* Regular files only, so that a path from the profiled process cannot make us wait. */
int file_map(int root, const char *path, struct span *out);
void file_unmap(struct span mapping);

/*
 * Opens a path as a process with that root folder would, symbolic links included. A negative `root`
 * means our own. Returns the descriptor, or -1.
 */
int file_open_in(int root, const char *path, int flags);

/*
 * A file that does not exist yet is written in place, so that it is there even if we are killed.
 * One that exists is replaced only by output_commit(). A device or a pipe is simply written to.
 */
struct output {
    FILE *stream;
    char *path;       /* what is being written */
    char *final_path; /* what it will replace, if anything */
    bool is_regular;
};

int output_open(struct output *output, const char *path, mode_t mode);

/* Each of these closes the output. A failed commit discards it. */
int output_commit(struct output *output);
void output_discard(struct output *output);
void output_leave_as_is(struct output *output);

#endif
