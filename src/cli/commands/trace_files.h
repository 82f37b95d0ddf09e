/*
 * The .nettrace files of `events -o`, one for each process. Each function prints an error if it
 * fails.
 */
#ifndef CORSCOPE_CLI_COMMANDS_TRACE_FILES_H
#define CORSCOPE_CLI_COMMANDS_TRACE_FILES_H

#include "cli/support/output.h"

#include <sys/types.h>

/* All zeros means that nothing is saved. */
struct trace_files {
    const char *path;
    struct output *outputs; /* one for each stream; the first is opened before its stream begins */
    bool is_regular;
    size_t streams;
    size_t saved;
    bool failed;
};

bool trace_files_open(struct trace_files *files, const char *path);

/* Streams are numbered from zero, in the order in which they begin. */
void trace_files_begin(struct trace_files *files, pid_t pid);
void trace_files_add(struct trace_files *files, size_t stream, struct span bytes);
void trace_files_end(struct trace_files *files, size_t stream);

/* Call this after all streams have ended. It tells the user what was saved. */
void trace_files_close(struct trace_files *files);

#endif
