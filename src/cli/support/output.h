/* Writing a file for its owner alone, so that neither a failed run nor a second one destroys any.
 */
#ifndef CORSCOPE_CLI_SUPPORT_OUTPUT_H
#define CORSCOPE_CLI_SUPPORT_OUTPUT_H

#include "shared/base/cursor.h"

#include <stdio.h>

/* What becomes of a file that has the name already. Only one that the user named is replaced. */
enum older_file { REPLACE_OLDER, KEEP_OLDER };

/*
 * A file that does not exist yet is written in place, so that it is there even if we are killed.
 * Otherwise it gets its name only in output_commit(). A device or a pipe is simply written to.
 */
struct output {
    FILE *stream;
    char *path;       /* what is being written */
    char *final_path; /* the name that it is to get, if it is not written in place */
    enum older_file older;
    bool is_regular;
};

/* Those with an int return zero or a negative errno. */
int output_open(struct output *output, const char *path, enum older_file older);

/*
 * Each of these closes the output. A commit says where an older file went. If the new one ends up
 * under another name than it was given, as when a later run has taken that, `*name` is freed and
 * becomes the other. `name` may be NULL.
 */
int output_commit(struct output *output, char **name);
void output_discard(struct output *output);
void output_leave_as_is(struct output *output);

/* Adds the time of its last change to a file's name, and says so. The file need not exist. */
int output_keep_older(const char *path);

/* Of regular files only: a device such as /dev/null can be both read and written. */
bool is_same_file(const char *path, const char *other);

#endif
