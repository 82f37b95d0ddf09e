/* The operations on files for which POSIX has no call. */
#ifndef CORSCOPE_CLI_SUPPORT_FILE_SYSTEM_H
#define CORSCOPE_CLI_SUPPORT_FILE_SYSTEM_H

#include "shared/base/buffer.h"

#include <stdio.h>
#include <sys/types.h>

/* Opens a process's root folder, for use as `root` below. Returns -1 and sets errno on failure. */
int file_open_root_of(pid_t pid);

/*
 * Opens a path as a process with that root folder would, and resolves symbolic links inside that
 * root. A negative `root` means our own. Returns the descriptor, or -1.
 */
int file_open_in(int root, const char *path, int flags);

/*
 * Like file_open_in(), but these need no right to read. The descriptor is good only for fstat(),
 * and as the folder in calls such as openat().
 */
int file_locate_in(int root, const char *path);
int file_locate_folder_in(int root, const char *path);

/* The same for a direct child of a folder. It fails if the child is a symbolic link. */
int file_locate_subfolder(int folder, const char *name);

/* Fails with -EEXIST if `name` exists. Returns zero or a negative errno. */
int file_rename_unless_taken(const char *path, const char *name);

/* Whether the file system that holds this file lets programs and libraries run from it. */
bool file_system_allows_execution(int fd);

/* Creates a file that is in no folder and that nobody can change. Returns it, or -1. */
int file_create_sealed(const char *name, struct span content);

/* Returns a path that opens the same file as one of our descriptors. Free it. */
char *file_path_of_descriptor(int fd);

/* Whether the path stands for one of our descriptors, as /dev/stdout does. */
bool file_path_is_descriptor(const char *path);

/* Opens a stream whose output is appended to `out`. Returns NULL on failure. */
FILE *file_open_buffer(struct buffer *out);

#endif
