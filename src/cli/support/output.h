/*
 * Writes an output file that only its owner can read. Neither a failed run nor a concurrent one
 * destroys an existing file.
 */
#ifndef CORSCOPE_CLI_SUPPORT_OUTPUT_H
#define CORSCOPE_CLI_SUPPORT_OUTPUT_H

#include "shared/base/cursor.h"

#include <stdio.h>

/* What to do if the name is already taken. We replace a file only if the user chose that name. */
enum older_file { REPLACE_OLDER, KEEP_OLDER };

/*
 * If the name is free, we write under it directly, so the file is there even if we are killed.
 * Otherwise we write to a temporary name, and output_commit() renames the file. We write straight
 * to a device or a pipe.
 */
struct output {
    FILE *stream;
    char *path;       /* the file being written */
    char *final_path; /* the name to give it at the end; NULL if it is written in place */
    enum older_file older;
    bool is_regular;
};

/* The functions that return an int return zero or a negative errno. */
int output_open(struct output *output, const char *path, enum older_file older);

/*
 * Each of these closes the output. output_commit() tells the user where it moved an older file. The
 * new file may end up under another name, as when a later run has taken its own; the commit then
 * frees `*name` and sets it to the actual name. `name` may be NULL.
 */
int output_commit(struct output *output, char **name);
void output_discard(struct output *output);
void output_leave_as_is(struct output *output);

/* Renames a file by adding its modification time, and tells the user. The file need not exist. */
int output_keep_older(const char *path);

/* True for regular files only, since a device such as /dev/null may be both input and output. */
bool is_same_file(const char *path, const char *other);

#endif
