/*
 * Files and folders, for the agent and the code that it shares with the CLI. An `int` result is a
 * descriptor or zero on success, and a negative errno on failure.
 */
#ifndef CORSCOPE_SHARED_PLATFORM_FILES_H
#define CORSCOPE_SHARED_PLATFORM_FILES_H

#include "shared/base/buffer.h"

/* Returns the absolute path without links, which the caller frees, or NULL. */
char *file_real_path(const char *path);

/* Opens a path as the owner of `root` sees it. `flags` are the system's flags for opening. */
typedef int file_opener(int root, const char *path, int flags);

/*
 * Reads a regular file into an empty buffer, which stays empty on failure. It never waits for a
 * pipe or a device. If `opener` is NULL, the path is our own.
 */
void file_load(file_opener *opener, int root, const char *path, size_t max_size,
               struct buffer *out);

/* Reads exactly the last `size` bytes. */
bool file_read_tail(int fd, void *out, size_t size);

/* Creates a new file that only its owner can read. It fails with -EEXIST if the name is taken. */
int file_create_private(const char *path);

/* Creates a file without a path. The name only appears in lists of open files. */
int file_create_in_memory(const char *name);

/* The application may close any descriptor and reuse its number, so writers compare this first. */
struct file_identity {
    uint64_t device;
    uint64_t inode;
};

int file_identify(int fd, struct file_identity *identity);

/* Writes all of the bytes. It fails with -EFBIG rather than pass the process's limit on files. */
int file_write_at(int fd, uint64_t offset, struct span bytes);

void file_truncate(int fd, uint64_t size);
void file_close(int fd);
void file_remove(const char *path);

/* Makes the folder and its parents, for their owner only. */
int folder_make(const char *path);

struct folder_entry {
    int folder;
    const char *name;
};

/* Visits the entries in descending order of name. An entry is valid only during its visit. */
void folder_each_entry(const char *path, void (*visit)(struct folder_entry entry, void *context),
                       void *context);

struct file_status {
    bool is_regular;
    uint64_t size;
    uint64_t changed_at; /* in nanoseconds since 1970 */
};

/* None of these follows a link. */
bool folder_entry_status(struct folder_entry entry, struct file_status *status);
int folder_entry_open(struct folder_entry entry);
void folder_entry_remove(struct folder_entry entry);

#endif
