/* A recording in memory, which we parse while it is being written. */
#ifndef CORSCOPE_CLI_TARGET_LIVE_H
#define CORSCOPE_CLI_TARGET_LIVE_H

#include "cli/recording/recording.h"
#include "cli/target/target.h"

/* Its stream points into it, so it must not move while it is open. */
struct live_recording {
    struct writer writer;
    struct buffer unread;
    struct recording recording;
};

void live_open(struct live_recording *live, struct span arguments);

/* Brings `recording` up to date. */
void live_read(struct live_recording *live);

/*
 * Opens it, and records a running process with collectors that end the recording by themselves.
 * On failure, it tells the user why. Call live_close() either way.
 */
bool live_ask(struct live_recording *live, const struct target_choice *choice,
              const char *collectors);

void live_close(struct live_recording *live);

#endif
