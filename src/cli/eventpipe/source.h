/* A file that has traces in it: a .nettrace, which is read a piece at a time, or a recording. */
#ifndef CORSCOPE_CLI_EVENTPIPE_SOURCE_H
#define CORSCOPE_CLI_EVENTPIPE_SOURCE_H

#include "cli/eventpipe/feed.h"
#include "cli/recording/recording.h"

struct source {
    const char *path;
    struct recording *recording;
    int fd; /* -1 for a recording */
    struct buffer start;
    bool was_read;
};

/*
 * Reads all of a recording, and of a .nettrace only its times. These two say what goes wrong. Close
 * the source and free the recording either way.
 */
bool source_open(struct source *source, const char *path, struct recording *recording);

/* Sends all of its traces through a feed that has had none, and closes their streams. */
bool source_replay(struct source *source, struct feed *feed);

/* A .nettrace tells its length only at its end, so this reads it through if nothing has yet. */
bool source_find_end(struct source *source);

bool source_has_traces(const struct source *source);
void source_close(struct source *source);

#endif
