/* The .nettrace files of `events -o`: one for each process. Each function says what goes wrong. */
#ifndef CORSCOPE_CLI_COMMANDS_TRACE_FILES_H
#define CORSCOPE_CLI_COMMANDS_TRACE_FILES_H

#include "cli/support/output.h"

#include <sys/types.h>

/* All zeros saves nothing. */
struct trace_files {
    const char *path;
    struct output *outputs; /* by stream; the first is open before its stream begins */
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

/* After all streams have ended. Says what was saved. */
void trace_files_close(struct trace_files *files);

#endif
