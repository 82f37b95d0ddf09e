/* A recording in memory, which we parse while it is being written. */
#ifndef CORSCOPE_CLI_TARGET_LIVE_H
#define CORSCOPE_CLI_TARGET_LIVE_H

#include "cli/recording/recording.h"
#include "cli/target/writer.h"

/* Its stream points into it, so it must not move while it is open. */
struct live_recording {
    struct writer writer;
    struct buffer unread;
    struct recording recording;
};

void live_open(struct live_recording *live, struct span arguments);

/* Brings `recording` up to date. */
void live_read(struct live_recording *live);

void live_close(struct live_recording *live);

#endif
