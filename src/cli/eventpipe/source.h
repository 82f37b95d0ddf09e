/* A file that holds traces: a .nettrace, which we read a piece at a time, or a recording. */
#ifndef CORSCOPE_CLI_EVENTPIPE_SOURCE_H
#define CORSCOPE_CLI_EVENTPIPE_SOURCE_H

#include "cli/eventpipe/trace_merger.h"
#include "cli/recording/recording.h"

struct source {
    const char *path;
    struct recording *recording;
    int fd; /* -1 for a recording */
    struct buffer start;
    bool was_read;
};

/*
 * Reads a recording in full, but only the header of a .nettrace. This and source_replay() print any
 * error. The caller closes the source and frees the recording either way.
 */
bool source_open(struct source *source, const char *path, struct recording *recording);

/* Sends all of the file's traces through `merger`, which must be unused, and closes their streams.
 */
bool source_replay(struct source *source, struct trace_merger *merger);

/* A .nettrace gives its duration only at its end, so this reads it through if nothing has yet. */
bool source_find_end(struct source *source);

bool source_has_traces(const struct source *source);
void source_close(struct source *source);

#endif
